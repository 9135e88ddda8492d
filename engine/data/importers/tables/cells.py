"""All the cells of a table of features.

Text takes more than twice the memory of numbers, and filling memory is much of the time. So in a
large table, a column that begins with plain numbers is parsed as it is read. Only the blocks in
which it holds something else wait as text.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ....errors import GlassnetError
from ....nn.layer import Array
from .blocks import ParsedRows, read_blocks
from .lines import Table
from .values import are_plain, as_numbers, is_number

NO_VALUES = "Not a row of values."
SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean)\b", re.IGNORECASE)


class Oddities(NamedTuple):
    """What a column's numbers do not show."""

    strays: pd.Series
    """By line, the cells that are neither numbers nor gaps."""
    guessed: str = ""
    """As in `Numbers`."""


NO_ODDITIES = Oddities(pd.Series(dtype="str"))


@dataclass(frozen=True, eq=False)
class Cells:
    table: Table
    frame: pd.DataFrame
    """Each column as float64 or as text, with each row's line as the index."""
    odd: dict[str, Oddities]
    """Of the columns that are float64."""
    skipped: list[tuple[str, str]]

    def is_parsed(self, name: str) -> bool:
        return name in self.odd

    def text(self, name: str) -> pd.Series:
        """As it was written. For a column that was parsed, the file is read again."""
        if not self.is_parsed(name):
            return self.frame[name]
        others = set(self.table.names) - {name}
        return read_cells(self.table, others).frame[name].reindex(self.frame.index)

    def numbers(self, name: str, unit: str) -> tuple[Array, Oddities]:
        if not self.is_parsed(name):
            return _as_numbers(self.table, self.frame[name], unit)
        strays, guessed = self.odd[name]
        kept = strays[strays.index.isin(self.frame.index)] if len(strays) else strays
        return self.frame[name].to_numpy(), Oddities(kept, guessed)

    def where(self, row: int) -> str:
        return f"{self.table.entry.name}, line {self.frame.index[row]:,}"


def read_cells(
    table: Table,
    may_parse: Collection[str] = (),
    progress: Callable[[float], object] = lambda done: None,
) -> Cells:
    """Only columns in `may_parse` may lose their spelling, and only where that saves time."""
    may_parse = () if table.is_small else may_parse
    sample = dict(zip(table.names, zip(*table.sample, strict=True), strict=True))
    plain = [n for n in sample if n in may_parse and are_plain(sample[n], table.mark)]
    numbers, count = np.empty((len(plain), table.rough_length)), 0
    blocks: list[ParsedRows] = []
    for block in read_blocks(table, plain, progress):
        start, count = count, count + len(block.lines)
        if count > numbers.shape[1]:
            numbers, before = np.empty((len(plain), 2 * count)), numbers
            numbers[:, :start] = before[:, :start]
        numbers[:, start:count] = block.numbers
        blocks.append(block._replace(numbers=np.empty(0)))
    columns = _texts(blocks, [name for name in table.names if name not in plain])
    columns |= dict(zip(plain, numbers[:, :count], strict=True))
    lines = np.concatenate([block.lines for block in blocks])
    odd = dict.fromkeys(plain, NO_ODDITIES)
    for name, cells in _odd_cells(blocks, set(plain)).items():
        columns[name][lines.searchsorted(cells.index)], odd[name] = _as_numbers(table, cells)
    frame = pd.DataFrame({name: columns[name] for name in table.names}, copy=False)
    frame.index = lines
    ending = _closing_remarks(frame, odd)
    if len(frame) == len(ending):
        raise GlassnetError(f"{table.entry.name} has no rows of values.")
    remarks = [*table.titles, *(line for block in blocks for line in block.remarks), *ending]
    skipped = [(f"{table.entry.name}, line {line:,}", NO_VALUES) for line in remarks]
    return Cells(table, frame.iloc[: len(frame) - len(ending)], odd, skipped)


def _as_numbers(table: Table, cells: pd.Series, unit: str = "") -> tuple[Array, Oddities]:
    values, strays, guessed = as_numbers(cells, table.mark, table.separator, unit)
    return values, Oddities(cells.iloc[strays], guessed)


def _texts(blocks: list[ParsedRows], names: list[str]) -> dict[str, pd.Series]:
    return dict(pa.concat_tables(block.text.select(names) for block in blocks).to_pandas().items())


def _odd_cells(blocks: list[ParsedRows], plain: set[str]) -> dict[str, pd.Series]:
    odd = defaultdict(list)
    for block in blocks:
        for name in plain.intersection(block.text.column_names):
            odd[name].append(block)
    return {
        name: _texts(own, [name])[name].set_axis(np.concatenate([block.lines for block in own]))
        for name, own in odd.items()
    }


def _closing_remarks(frame: pd.DataFrame, odd: dict[str, Oddities]) -> Array:
    """The lines at the end that hold totals or a note."""
    count, last = 0, frame.tail(10).astype(object)
    words = {name: each.strays for name, each in odd.items() if len(each.strays)}
    for name, cells in words.items():
        last[name] = cells.tail(10).astype(object).reindex(last.index).fillna(last[name])
    for row in last.to_numpy(object, na_value="")[::-1]:
        filled = [(n, str(cell)) for n, cell in zip(frame, row, strict=True) if str(cell).strip()]
        name, cell = filled[0] if filled else ("", "")
        note = len(filled) == 1 and name == frame.columns[0] and len(row) > 2
        if not ((note and not is_number(cell)) or SUMMARY.match(cell)):
            break
        if (words.get(name, frame[name]) == cell).sum() > 1:
            break
        count += 1
    return np.asarray(frame.index[len(frame) - count :])
