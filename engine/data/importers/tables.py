"""CSV and TSV: a picture a row."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from .collector import Batch, Haul
from .columns import Columns, find_columns, title
from .lines import NUMBER, NotPixelsError, Table, open_table, records
from .sources import Entry, named_part

SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
NO_PIXELS = "Not a row of pixels."


class NoLabelsError(NotPixelsError):
    """The table is one for prediction."""


def claims(entry: Entry) -> bool:
    return entry.suffix in SUFFIXES


def read(entries: list[Entry], haul: Haul) -> None:
    refusals: dict[NotPixelsError, int] = {}
    for entry in sorted(entries, key=lambda entry: named_part(entry.name) or 0):
        try:
            read_table(entry, haul)
        except NotPixelsError as error:
            refusals[error] = entry.size
            haul.skipped.append((entry.name, str(error)))
    if len(refusals) == len(entries):
        raise max(refusals, key=refusals.__getitem__)


def read_table(entry: Entry, haul: Haul, for_shape: tuple[int, ...] | None = None) -> None:
    """Given the shape that a model takes, this reads for prediction, and wants no labels."""
    table = open_table(entry, haul.options.encoding)
    columns = find_columns(table, haul.options.label_column, for_shape)
    if for_shape:
        columns = Columns(columns.pixels, None, columns.shape)
    elif columns.label is None:
        raise NoLabelsError(
            f"{entry.name} has no labels, so it cannot be trained on. A trained run can answer it, "
            "on the Predict page or with `glassnet predict`. If it has some, use --label-column."
        )
    else:
        haul.notes.append(f"The labels of {entry.name} are in {title(table, columns.label)}.")
    haul.skipped += [(f"{entry.name}, line {line}", NO_PIXELS) for line in table.titles]
    haul.add_numbers(entry.name, "line", _batches(table, columns, haul))


def _batches(table: Table, columns: Columns, haul: Haul) -> Iterator[Batch]:
    for first, lines, done in table.blocks():
        try:
            batch = _regular(table, columns, first, lines)
            values, labels, places = batch or _cell_by_cell(table, columns, first, lines, haul)
        except csv.Error:
            raise GlassnetError(
                f"{table.entry.name} has a quotation mark that is never closed, or a huge cell."
            ) from None
        if len(values):
            yield Batch(values.reshape(-1, *columns.shape or values.shape[1:]), labels, places)
        haul.progress(done)


def _regular(table: Table, columns: Columns, first: int, lines: list[str]) -> Batch | None:
    """Lines that are all as they should be, at the speed of NumPy's parser."""
    places = [n for n, line in enumerate(lines, first) if line.strip(f' \t"{table.separator}')]
    lines, ordered = [lines[n - first] for n in places], sorted(columns.pixels)
    if not lines or any(' "' in line for line in lines):  # NumPy would keep those quotes
        return None
    is_pixel = np.isin(range(len(table.sample[0])), ordered).tolist()
    runs = [(pixel, len(list(run))) for pixel, run in groupby(is_pixel)]
    for number in (np.uint8, np.float32):
        fields = [(f"f{i}", number if pixel else object, (n,)) for i, (pixel, n) in enumerate(runs)]
        with suppress(ValueError):
            rows = np.loadtxt(lines, fields, None, table.separator, quotechar='"', ndmin=1)
            sides: tuple[list[Array], ...] = ([], [])
            for (name, _, _), (pixel, _) in zip(fields, runs, strict=True):
                sides[pixel].append(rows[name])
            values, labels = np.hstack(sides[True]), [""] * len(rows)
            if columns.label is not None:
                labels = np.hstack(sides[False])[:, is_pixel[: columns.label].count(False)].tolist()
            if len(rows) != len(lines) or (
                columns.label is not None and not all(map(str.strip, labels))
            ):
                return None
            if ordered != columns.pixels:
                values = values[:, np.searchsorted(ordered, columns.pixels)]
            return Batch(values, labels, places)
    return None


def _cell_by_cell(
    table: Table, columns: Columns, first: int, lines: list[str], haul: Haul
) -> Batch:
    """Slower, but it takes decimal commas, skips remarks, and can say where a fault is."""
    rows, labels, places = [], [], []
    width, needed = len(table.sample[0]), max(*columns.pixels, columns.label or 0) + 1
    for line, cells in records(lines, table.separator, first):
        where = f"{table.entry.name}, line {line:,}"
        remark = not any(map(NUMBER.fullmatch, cells)) and "\n" not in "".join(cells)
        if remark or [cell.strip() for cell in cells] == table.header:
            haul.skipped.append((where, NO_PIXELS))
            continue
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            raise GlassnetError(f"{where}: there are {len(cells):,} cells instead of {width:,}.")
        label = "" if columns.label is None else cells[columns.label]
        if columns.label is not None and not label.strip():
            haul.skipped.append((where, "It has no label."))
            continue
        row = np.empty(len(columns.pixels))
        try:
            for position, column in enumerate(columns.pixels):
                row[position] = float(cells[column].replace(",", "."))
        except ValueError:
            text = cells[column].strip(" ")
            fault = f'"{text[:30]}" is not a number' if text else "it is empty"
            raise GlassnetError(f"{where}, {title(table, column)}: {fault}.") from None
        rows.append(row)
        labels.append(label)
        places.append(line)
    return Batch(np.array(rows), labels, places)
