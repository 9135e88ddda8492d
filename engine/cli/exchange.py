"""export and import."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import GlassnetError, describe
from ..export.formats import FORMATS, export_bytes
from ..runs import archive
from ..runs.comparison import config_file
from ..runs.store import find_run
from .output import (
    AsJson,
    RunName,
    print_json,
    require_new,
    run_fields,
    warn_of_changed_layers,
    write_new,
)

RUN_FORMATS = {"run": archive.pack, "config": config_file}
CHOICES = ", ".join([*FORMATS, *RUN_FORMATS])


def export(
    run: RunName,
    format: Annotated[str, typer.Option(help=f"One of {CHOICES}.")],
    output: Annotated[Path, typer.Option(help="The file to make. It must not exist yet.")],
    as_json: AsJson = False,
) -> None:
    """Save a run's model for another framework, its settings, or the whole run as one file."""
    found, format = find_run(run), format.lower()
    if format not in FORMATS and format not in RUN_FORMATS:
        raise GlassnetError(f'There is no format "{format}". Choose from {CHOICES}.')
    require_new(output)
    warn_of_changed_layers(found)
    data = export_bytes(found.model(), format) if format in FORMATS else RUN_FORMATS[format](found)
    write_new(output, data)
    if as_json:
        print_json({"path": str(output), "run": found.id, "format": format})
    else:
        print(f'Saved "{found.name}" as {output}.')


def import_run(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Run files.")],
    as_json: AsJson = False,
) -> None:
    """Add runs that were saved with `export --format run`. A bad file does not stop the rest."""
    failed = False
    for path in paths:
        try:
            with path.open("rb") as file:
                run = archive.unpack(file, str(path))
        except (GlassnetError, OSError) as error:
            print(describe(error), file=sys.stderr)
            failed = True
            continue
        warn_of_changed_layers(run)
        if as_json:
            print_json(run_fields(run) | {"path": str(path)})
        else:
            print(f'Imported {path} as "{run.name}" ({run.id}).')
    if failed:
        raise typer.Exit(1)
