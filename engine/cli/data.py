"""data import, data list and data delete."""

import atexit
import gc
import signal
import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..data import builtin, user_datasets
from ..data.catalog import dataset_names, load_dataset
from ..data.dataset import DatasetInfo
from ..errors import GlassnetError
from ..pictures import Preparation
from .output import AsJson, print_json, print_table, progress_bar

MOST_SHOWN, MOST_CLASSES = 10, 200
LabelColumn = Annotated[
    str | None, typer.Option(help="A table's label column: a name, a number from 1, first or last.")
]
Encoding = Annotated[str, typer.Option(help="Of a table's text, or of the names in a zip.")]
group = typer.Typer(help="Import, list and delete datasets.", rich_markup_mode=None)


@group.command("import")
def import_data(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="A folder, archive, table or arrays.")
    ],
    name: Annotated[str, typer.Option(help="A name that is not in use.")],
    size: Annotated[int | None, typer.Option(help="The side of the pictures, in pixels.")] = None,
    colour: Annotated[
        bool | None,
        typer.Option("--colour/--grey", help="By default, only photos keep their colour."),
    ] = None,
    prepare: Annotated[
        Preparation | None, typer.Option(help="Chosen from the pictures by default.")
    ] = None,
    label_column: LabelColumn = None,
    labels: Annotated[
        str | None,
        typer.Option(
            help="Where pictures' labels are: folder:N, name, name:N or a table's column."
        ),
    ] = None,
    only: Annotated[str | None, typer.Option(help="Which of several datasets, or all.")] = None,
    table: Annotated[
        Literal["features", "pixels"] | None, typer.Option(help="What a table's columns hold.")
    ] = None,
    keep_column: Annotated[
        list[str] | None, typer.Option(help="A column of features to use, though it is suspect.")
    ] = None,
    drop_column: Annotated[
        list[str] | None, typer.Option(help="A column of features to leave out.")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
) -> None:
    """Make a dataset of your own pictures or table."""
    # Searching the libraries' many objects for garbage, as they load and again at exit, is slow.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from ..data.importers import Options, draft_dataset

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it clears up
    user_datasets.free_name(name)
    options = Options(
        size,
        colour,
        prepare,
        label_column,
        encoding,
        labels,
        only,
        table=table,
        keep_columns=tuple(keep_column or ()),
        drop_columns=tuple(drop_column or ()),
    )
    with progress_bar() as show:
        draft = draft_dataset(paths, options, lambda done: show("Reading", done))
    dataset = draft.save(name)
    info, reasons = dataset.info, list(draft.skipped_by_reason().items())
    notes = draft.notes + [f'"{c.name}" has {c.filling}.' for c in draft.columns if c.filling]
    remarks = notes[:MOST_SHOWN]
    if len(notes) > MOST_SHOWN:
        remarks.append(f"There are {len(notes):,} notes in all; --json lists them.")
    for why, places in reasons[:MOST_SHOWN]:
        more = f" and {len(places) - 3:,} more" * (len(places) > 3)
        remarks.append(f"Skipped {', '.join(places[:3])}{more}: {why}")
    if len(reasons) > MOST_SHOWN:
        remarks.append(f"{len(draft.skipped):,} were skipped in all; --json lists them.")
    if not info.can_choose:
        remarks.append(
            f"With so few validation {info.example}s, runs keep their last epoch, uncalibrated."
        )
    for remark in remarks:
        print(_printable(remark), file=sys.stderr)
    counts = dict(zip(info.classes, dataset.counts.sum(axis=1).tolist(), strict=True))
    skipped = [{"where": where, "why": why} for where, why in draft.skipped]
    about = {"counts": counts, "labels_from": info.labels_from, "notes": notes}
    if draft.columns:
        about["features"] = info.feature_names
    _print([_fields(info) | about | {"skipped": skipped}], as_json)
    if not as_json:
        print(_printable(f"The labels come from {info.labels_from}:"))
        shown = [f"{label} ×{count:,}" for label, count in counts.items()][:MOST_CLASSES]
        rest = f"and {len(counts) - MOST_CLASSES:,} more; --json lists them"
        listed = ", ".join(shown + [rest] * (len(counts) > MOST_CLASSES))
        print(textwrap.fill(listed, 100, initial_indent="  ", subsequent_indent="  "))


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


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
    from ..runs.dependants import dependants  # slow to import

    if not user_datasets.built_in(name) and not user_datasets.folder_of(name).exists():
        raise GlassnetError(f'There is no dataset "{name}".')
    user_datasets.delete_dataset(name)
    print(_printable(f'Deleted "{name}". {dependants(name)}'), file=sys.stderr)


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
        ("Name", "Examples", "Classes", "Shape", "Preparation", "Digest"),
        (
            (
                *(row["name"], f"{row['images']:,}", len(row["classes"])),
                *("×".join(map(str, row["shape"])), row["preparation"]),
                row["digest"] or "not downloaded yet",
            )
            for row in rows
        ),
    )
