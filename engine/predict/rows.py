"""A person's own rows as a network's inputs: from a file, matched by column name, or one by one."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.columns import Column
from ..data.dataset import DatasetInfo
from ..data.encoding import Values, encode, gaps_in, places
from ..data.importers.entries import Entry
from ..data.importers.tables.cells import read_cells
from ..data.importers.tables.layout import find_layout
from ..data.importers.tables.lines import Table
from ..data.importers.tables.values import as_categories, as_numbers
from ..data.names import heading_key
from ..errors import GlassnetError
from ..nn.layer import Array

FAR, FARTHEST = 20, 1e6
"""In deviations from the training mean: worth a note, and as far as float32 is let go."""


class Rows(NamedTuple):
    features: Array
    notes: dict[int, str]
    """By position: what was filled in, or is unlike the training rows."""
    doubtful: Array
    """Whether a row has no known value at all, or one far beyond those of training."""


def read_rows(info: DatasetInfo, entry: Entry, encoding: str) -> Rows:
    """Other columns, such as the label, are ignored."""
    columns = info.row_columns
    table = find_layout(entry, encoding, frozenset(heading_key(column.name) for column in columns))
    names, cells = _match(table, info), read_cells(table)
    written = {column.name: cells.frame[names[column.name]] for column in columns}
    return _encoded(info, written, table.mark, table.separator)


def one_row(info: DatasetInfo, row: Mapping[str, float | str | None]) -> Rows:
    """None stands for a gap."""
    texts = {name: None if cell is None else str(cell) for name, cell in row.items()}
    written = {c.name: pd.Series([texts[c.name]], dtype="str") for c in info.row_columns}
    return _encoded(info, written, ".", ",")


def _match(table: Table, info: DatasetInfo) -> dict[str, str]:
    """The file's name for each column. Where neither side has names, their order counts."""
    wanted, names = [column.name for column in info.row_columns], table.names
    nameless = not info.columns or all(name.startswith("column ") for name in wanted)
    if nameless and not table.header and len(names) == len(wanted):
        return dict(zip(wanted, names, strict=True))
    folded = {heading_key(name): name for name in names}
    found = {name: name if name in names else folded.get(heading_key(name), "") for name in wanted}
    if missing := [f'"{name}"' for name in wanted if not found[name]]:
        more = f" and {len(missing) - 8:,} more" * (len(missing) > 8)
        raise GlassnetError(
            f"{table.entry.name} has no column{'s' * (len(missing) > 1)} {', '.join(missing[:8])}"
            f"{more}, which this run learnt from. "
            + ("An empty column counts as gaps." if table.header else "Name them in a header.")
        )
    return found


def _encoded(
    info: DatasetInfo, written: Mapping[str, pd.Series], mark: str | None, separator: str
) -> Rows:
    columns, notes = info.row_columns, defaultdict[int, list[str]](list)
    table: dict[str, Values] = {}
    known = []
    for column in columns:
        cells = written[column.name]
        table[column.name], strays = _values(column, cells, mark, separator)
        if not column.categories and len(strays) > max(2, len(cells) / 2):
            raise GlassnetError(
                f'Column "{column.name}" should hold numbers, but line {cells.index[strays[0]]:,} '
                f'has "{cells.iloc[strays[0]][:30]}", and most others have no number either.'
            )
        known.append(~gaps_in(column, table[column.name]))
        fault = "was not seen in training" if column.categories else "is not a number"
        odd = dict(zip(strays.tolist(), cells.iloc[strays].tolist(), strict=True))
        for row in np.flatnonzero(~known[-1]).tolist():
            gap = f'"{odd[row].strip()[:30]}" {fault}, so it counts as' if row in odd else "is"
            notes[row].append(f"{column.name} {gap} a gap, filled with {column.filler}.")
    features, doubtful = encode(columns, table), ~np.any(known, axis=0)
    for column, place in zip(columns, places(columns), strict=True):
        if not column.categories:
            own, mean = features[:, place.start], info.mean[place.start]
            deviation = info.deviation[place.start]
            for row in np.flatnonzero(abs(own - mean) > FAR * deviation).tolist():
                notes[row].append(f"{column.name} is far beyond its values in training.")
                doubtful[row] = True
                own[row] = mean + np.clip(
                    own[row] - mean, *np.array([-1, 1]) * FARTHEST * deviation
                )
    return Rows(features, {row: " ".join(notes[row]) for row in sorted(notes)}, doubtful)


def _values(
    column: Column, cells: pd.Series, mark: str | None, separator: str
) -> tuple[Values, Array]:
    """With the positions of the cells that hold something, but nothing that the column can."""
    if not column.categories:
        return as_numbers(cells, mark, separator, column.unit, float(column.fill))[:2]
    values = as_categories(cells, column.categories)
    return values, np.flatnonzero(gaps_in(column, values) & (values.codes >= 0))
