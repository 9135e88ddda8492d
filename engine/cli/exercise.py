"""exercise."""

from pathlib import Path
from typing import Annotated

import typer

from ..lessons.exercises import EXERCISES, exercise_file, summary
from .output import AsJson, print_json, print_table, write_new


def exercise(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list them.")] = None,
    output: Annotated[
        Path | None, typer.Option(help="The file to make: my_NAME.py, if not given.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the exercises, or write one out: a layer with gaps, which `check FILE` marks."""
    if name is None:
        if not as_json:
            print_table(("Exercise", "The layer"), ((each, summary(each)) for each in EXERCISES))
        for each in EXERCISES if as_json else ():
            print_json({"name": each, "summary": summary(each)})
        return
    text, output = exercise_file(name.lower()), output or Path(f"my_{name.lower()}.py")
    write_new(output, text.encode())
    if as_json:
        print_json({"name": name.lower(), "path": str(output)})
    else:
        print(f"Fill the gaps in {output}, then run: glassnet check {output}")
