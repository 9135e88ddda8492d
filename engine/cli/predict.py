"""predict."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import GlassnetError, describe
from ..runs.model import Model
from ..runs.store import find_run
from .output import AsJson, print_json, print_table


def predict(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Pictures.")],
    run: Annotated[str, typer.Option(help="A run's id or name.")],
    number: Annotated[bool, typer.Option("--number", help="Read several digits.")] = False,
    as_json: AsJson = False,
) -> None:
    """Classify pictures. A bad file gets an error, and the rest are still read."""
    model = find_run(run).model()
    rows, failures = [], 0
    for file in files:
        try:
            fields = _read(model, Path(file), number)
        except (GlassnetError, OSError) as error:
            fields, failures = {"error": describe(error)}, failures + 1
        if as_json:
            print_json({"file": file} | fields)
        elif "error" in fields:
            print(f"{file}: {fields['error']}", file=sys.stderr)
        else:
            answer = fields["text"] if number else fields["label"]
            sure = "" if fields["sure"] else "not sure"
            rows.append((file, answer, f"{fields['confidence']:.1%}", sure))
    if rows:
        print_table(("File", "Answer", "Confidence", ""), rows)
    if failures:
        if as_json:
            print(f"{failures} of {len(files)} files could not be read.", file=sys.stderr)
        raise typer.Exit(1)


def _read(model: Model, path: Path, number: bool) -> dict[str, Any]:
    from ..runs.answers import classify, read_number

    if number:
        read = read_number(model, path)
        return {"text": read.text, "sure": read.sure, "confidence": read.confidence}
    answer = classify(model, path)
    fields = {"label": answer.label, "sure": answer.sure, "confidence": answer.confidence}
    return fields | {"probabilities": answer.probabilities}
