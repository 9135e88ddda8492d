"""Tables of text, whatever their suffix: a picture a row."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ....errors import GlassnetError
from ....nn.layer import Array
from ...names import is_missing
from ..choices import one_dataset
from ..collector import Batch, Collector
from ..entries import Entry
from ..labels.sheets import labels_by_row
from ..parts import named_part
from .columns import Columns, find_columns, title
from .features import FEWEST_PIXELS
from .lines import NUMBER, SEPARATORS, Table, count_numbers
from .pixel_layout import NotPixelsError, find_pixel_layout

NO_PIXELS = "Not a row of pixels."


class NoLabelsError(NotPixelsError):
    """The table is one for prediction."""


class LabelledTable(NamedTuple):
    table: Table
    columns: Columns
    source: str
    apart: list[str]
    """The labels, if they lie in another file."""


def claims(entry: Entry) -> bool:
    return entry.suffix not in (".json", ".jsonl", ".ndjson") and entry.is_text()


def has_pixels(entry: Entry, collector: Collector) -> bool:
    """A first look, which tells it from a table of labels."""
    try:
        rows = find_pixel_layout(entry, collector.options.encoding).sample
    except GlassnetError:
        return False
    one_hot = all(sum(cell.strip() not in ("0", "0.0") for cell in row) <= 2 for row in rows)
    return count_numbers(rows[0]) >= FEWEST_PIXELS and not one_hot


def read(entries: list[Entry], collector: Collector) -> None:
    found: dict[str, LabelledTable] = {}
    refusals: dict[GlassnetError, int] = {}
    for entry in sorted(entries, key=lambda entry: named_part(entry.name) or 0):
        try:
            if twin := next((n for n in found if _same(found[n].table.entry, entry)), None):
                raise NotPixelsError(f"It is a copy of {twin}.")
            found[entry.name] = _open_labelled(entry, collector)
        except NotPixelsError as error:
            refusals[error] = entry.size
            collector.skipped.append((entry.name, str(error)))
    if not found:
        raise max(refusals, key=refusals.__getitem__)
    kept = one_dataset(found, collector.options.only)
    for name, (table, columns, source, apart) in found.items():
        if name in kept:
            collector.labels_from.append(source)
            _read(table, columns, collector, apart)
        else:
            collector.skipped.append((name, "From another dataset."))


def read_unlabelled(entry: Entry, collector: Collector, shape: tuple[int, ...]) -> None:
    """For a model that takes this shape. Any labels are ignored."""
    table = find_pixel_layout(entry, collector.options.encoding)
    columns = find_columns(table, collector.options.label_column, shape)
    _read(table, Columns(columns.pixels, None, columns.shape), collector)


def _open_labelled(entry: Entry, collector: Collector) -> LabelledTable:
    table = find_pixel_layout(entry, collector.options.encoding)
    columns = find_columns(table, collector.options.label_column, None)
    if columns.label is not None:
        return LabelledTable(table, columns, f"{title(table, columns.label)} of {entry.name}", [])
    if collector.sheets:
        rows = sum(bool(line.strip(SEPARATORS)) for _, block, _ in table.blocks() for line in block)
        if apart := labels_by_row(entry.name, rows, collector):
            return LabelledTable(table, columns, *apart)
    raise NoLabelsError(
        f"{entry.name} has no labels, so it cannot be trained on. A trained run can answer it, "
        "on the Predict page or with `glassnet predict`. If it has some, use --label-column."
    )


def _same(first: Entry, second: Entry) -> bool:
    if first.size != second.size:
        return False
    with first.opener() as one, second.opener() as other:
        return all(piece == other.read(len(piece)) for piece in iter(lambda: one.read(65536), b""))


def _read(table: Table, columns: Columns, collector: Collector, apart: Sequence[str] = ()) -> None:
    name = table.entry.name
    collector.skipped += [(f"{name}, line {line}", NO_PIXELS) for line in table.titles]
    collector.add_numbers(name, "line", _batches(table, columns, collector), apart)


def _batches(table: Table, columns: Columns, collector: Collector) -> Iterator[Batch]:
    for first, lines, done in table.blocks():
        batch = _regular(table, columns, first, lines)
        batch = batch or _cell_by_cell(table, columns, first, lines, collector)
        if len(values := batch.values):
            yield batch._replace(values=values.reshape(-1, *columns.shape or values.shape[1:]))
        collector.progress(done)


def _missing(table: Table, columns: Columns) -> Callable[[str], bool]:
    """The test for a row that should have a label and has none."""
    if columns.label is None:
        return lambda label: False
    labels = [row[columns.label] for row in table.sample]
    return partial(is_missing, among_numbers=2 * count_numbers(labels) > len(labels))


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
            parts: list[int | None] = []
            if columns.label is not None:
                others = np.hstack(sides[False])
                labels = others[:, is_pixel[: columns.label].count(False)].tolist()
                if columns.part is not None:
                    parts = list(map(named_part, others[:, is_pixel[: columns.part].count(False)]))
            if len(rows) != len(lines) or any(map(_missing(table, columns), set(labels))):
                return None
            if ordered != columns.pixels:
                values = values[:, np.searchsorted(ordered, columns.pixels)]
            return Batch(values, labels, places, parts)
    return None


def _cell_by_cell(
    table: Table, columns: Columns, first: int, lines: list[str], collector: Collector
) -> Batch:
    """Slower, but it takes decimal commas, skips remarks, and can say where a fault is."""
    rows, labels, places, parts = [], [], [], []
    missing = _missing(table, columns)
    width, needed = (
        len(table.sample[0]),
        max(*columns.pixels, columns.label or 0, columns.part or 0) + 1,
    )
    for line, cells in table.rows(lines, first):
        where = f"{table.entry.name}, line {line:,}"
        remark = not any(map(NUMBER.fullmatch, cells)) and "\n" not in "".join(cells)
        if remark or [cell.strip() for cell in cells] == table.header:
            collector.skipped.append((where, NO_PIXELS))
            continue
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            raise GlassnetError(f"{where}: there are {len(cells):,} cells instead of {width:,}.")
        label = "" if columns.label is None else cells[columns.label]
        if missing(label):
            collector.skipped.append((where, "It has no label."))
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
        parts += [] if columns.part is None else [named_part(cells[columns.part])]
    return Batch(np.array(rows), labels, places, parts)
