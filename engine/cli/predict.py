"""predict."""

import sys
from collections.abc import Iterable
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ..errors import GlassnetError, describe
from ..runs.store import find_run
from ..system.spreadsheet import write_csv
from ..training.model import Model
from .data import Encoding, LabelColumn
from .output import AsJson, print_json, print_table, warn_of_changed_layers


def predict(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Pictures, or tables.")],
    run: Annotated[str, typer.Option(help="A run's id or name.")],
    number: Annotated[bool, typer.Option("--number", help="Read a number, such as -3.75.")] = False,
    label_column: LabelColumn = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Classify pictures, or each row of a table, which gives a CSV of answers.

    A bad file gets an error, and the rest are still read.
    """
    from ..predict.tables import answer_columns, answer_table, is_table

    found = find_run(run)
    warn_of_changed_layers(found)
    model = found.model()
    tables = {file for file in files if not model.info.has_images or is_table(Path(file))}
    as_csv, columns = tables and not (as_json or number), answer_columns(model)
    rows, failures = [], 0
    for file in files:
        answers: Iterable[dict[str, Any]]
        try:
            if file in tables and not number:
                table = answer_table(model, file, label_column=label_column, encoding=encoding)
                answers = table.rows()
            else:
                answers = [_read(model, Path(file), number)]
        except (GlassnetError, OSError) as error:
            answers, failures = [{"error": describe(error)}], failures + 1
        for fields in answers:
            if as_json:
                print_json({"file": file} | fields)
            elif "error" in fields:
                print(f"{file}: {fields['error']}", file=sys.stderr)
            elif as_csv:
                rows.append((file, *map(fields.get, columns)))
            else:
                answer = fields["text"] if number else fields["label"]
                sure = "" if fields["sure"] else "not sure"
                sure += f": {fields['reason']}" if fields.get("reason") else ""
                rows.append((file, answer, f"{fields['confidence']:.1%}", sure))
    if rows and as_csv:
        cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace")
        write_csv(sys.stdout, (row[len(files) == 1 :] for row in [("file", *columns), *rows]))
    elif rows:
        print_table(("File", "Answer", "Confidence", ""), rows)
    if failures:
        if as_json:
            print(f"{failures} of {len(files)} files could not be read.", file=sys.stderr)
        raise typer.Exit(1)


def _read(model: Model, path: Path, number: bool) -> dict[str, Any]:
    from ..predict.answers import classify, read_number

    if number:
        read = read_number(model, path)
        fields = {"text": read.text, "sure": read.sure, "confidence": read.confidence}
        return fields | {"reason": read.reason}
    answer = classify(model, path)
    fields = {"label": answer.label, "sure": answer.sure, "confidence": answer.confidence}
    return fields | {"reason": answer.reason, "probabilities": answer.probabilities}
