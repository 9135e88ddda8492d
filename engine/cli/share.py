"""share."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..data import builtin
from ..errors import GlassnetError
from ..training import pretrained

WEIGHTS = "mobilenet"
NAMES = (*builtin.PACKED, WEIGHTS)


def share(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", file_okay=False)],
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"Any of: {', '.join(NAMES)}.")
    ] = None,
) -> None:
    """Fill a folder with the built-in data and weights, for a class to read."""
    if unknown := [name for name in only or () if name not in NAMES]:
        raise GlassnetError(f'There is no "{unknown[0]}" to share. Choose from {", ".join(NAMES)}.')
    missed = False
    for name in only or NAMES:
        try:
            _copy(name, folder)
            print(f"Shared {name}.")
        except GlassnetError as error:  # a failed download need not hold up the others
            print(getattr(error, "reason", error), file=sys.stderr)
            missed = True
    if missed:
        raise typer.Exit(1)
    print(f"To use them, set GLASSNET_SHARED={folder.absolute()}")


def _copy(name: str, folder: Path) -> None:
    found = pretrained.stored_file() if name == WEIGHTS else builtin.load_builtin(name)
    mask = os.umask(0o022)  # everyone may read the copy, and only its owner change it
    try:
        if isinstance(found, bytes):
            pretrained.keep_weights(found, folder / pretrained.CACHED)
        else:
            builtin.keep_dataset(found, folder / name)
    finally:
        os.umask(mask)
