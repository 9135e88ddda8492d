"""data import, data list and data delete."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..data import builtin, user_datasets
from ..data.catalog import dataset_names, load_dataset
from ..data.dataset import DatasetInfo
from ..errors import GlassnetError
from ..pictures import Preparation
from .output import AsJson, print_json, print_table
from .training import progress_bar

MOST_SHOWN = 10
LabelColumn = Annotated[
    str | None, typer.Option(help="A table's label column: a name, a number from 1, first or last.")
]
Encoding = Annotated[str, typer.Option(help="Of a table's text, or of the names in a zip.")]
group = typer.Typer(help="Import, list and delete datasets.", rich_markup_mode=None)


@group.command("import")
def import_data(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="A folder, zip, CSV, IDX or .npz.")
    ],
    name: Annotated[str, typer.Option(help="A name that is not in use.")],
    size: Annotated[int | None, typer.Option(help="The side of the pictures, in pixels.")] = None,
    colour: Annotated[
        bool | None, typer.Option("--colour/--grey", help="Picture files are grey by default.")
    ] = None,
    prepare: Annotated[
        Preparation | None, typer.Option(help="Chosen from the pictures by default.")
    ] = None,
    label_column: LabelColumn = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Make a dataset of your own pictures."""
    from ..data.importers import Options, draft_dataset

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it clears up
    user_datasets.free_name(name)
    options = Options(size, colour, prepare, label_column, encoding)
    with progress_bar() as show:
        draft = draft_dataset(paths, options, lambda done: show("Reading", done))
    info = draft.save(name).info
    remarks = [*draft.notes[:MOST_SHOWN]]
    remarks += [f"Skipped {where}: {why}" for where, why in draft.skipped[:MOST_SHOWN]]
    if len(draft.skipped) > MOST_SHOWN:
        remarks.append(f"{len(draft.skipped):,} were skipped in all; --json lists them.")
    if not info.can_choose:
        remarks.append("With so few validation images, runs keep their last epoch, uncalibrated.")
    for remark in remarks:
        print("".join(filter(str.isprintable, remark)), file=sys.stderr)
    skipped = [{"where": where, "why": why} for where, why in draft.skipped]
    _print([_fields(info) | {"skipped": skipped, "notes": draft.notes}], as_json)


@group.command("list")
def list_data(as_json: AsJson = False) -> None:
    """List the datasets. Nothing is downloaded."""
    rows = []
    for name in dataset_names():
        try:
            absent = builtin.needs_download(name)
            rows.append(_not_downloaded(name) if absent else _fields(load_dataset(name).info))
        except GlassnetError as error:
            print(error, file=sys.stderr)
    _print(rows, as_json)


@group.command("delete")
def delete_data(name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Delete one of your datasets. Runs that were trained on it still predict."""
    if name not in builtin.BUILT_IN and not user_datasets.folder_of(name).exists():
        raise GlassnetError(f'There is no dataset "{name}".')
    user_datasets.delete_dataset(name)


def _fields(info: DatasetInfo) -> dict[str, Any]:
    shown = ("name", "classes", "digest", "shape", "preparation")
    sizes = dict(zip(("train", "validation", "test"), info.sizes, strict=True))
    return {name: getattr(info, name) for name in shown} | {"images": sum(info.sizes)} | sizes


def _not_downloaded(name: str) -> dict[str, Any]:
    known = {"name": name, "classes": builtin.GARMENTS, "shape": builtin.outline(name)[0]}
    return known | {"digest": None, "preparation": "object", "images": 70_000}


def _print(rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        for row in rows:
            print_json(row)
        return
    print_table(
        ("Name", "Images", "Classes", "Shape", "Preparation", "Digest"),
        (
            (
                *(row["name"], f"{row['images']:,}", len(row["classes"])),
                *("×".join(map(str, row["shape"])), row["preparation"]),
                row["digest"] or "not downloaded yet",
            )
            for row in rows
        ),
    )
