"""Whether a column of features holds numbers or text, and what is odd among its numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ....nn.layer import Array
from ...encoding import Values
from .joining import Joined
from .values import as_categories, is_gap_among_numbers, is_number, sample_of, shared_unit

GRADES = 12
"""With no more values than this, numbers among words are categories too."""
MOSTLY = 0.8
"""A column with this share of numbers is one of numbers, and its other cells are gaps."""


@dataclass(frozen=True, eq=False)
class ReadColumn:
    cells: Array | pd.Series
    """float64, or text."""
    notes: list[str]
    unit: str = ""

    @cached_property
    def values(self) -> Values:
        """Slow for a million different names, so a column is judged by its `sample` first."""
        return as_categories(self.cells) if isinstance(self.cells, pd.Series) else self.cells

    def sample(self, rows: Array) -> Values:
        is_text = isinstance(self.cells, pd.Series)
        return as_categories(self.cells.take(rows)) if is_text else self.cells[rows]


def read_column(joined: Joined, name: str) -> ReadColumn:
    texts = [cells.frame[name] for cells in joined.files if not cells.is_parsed(name)]
    some = [cell for text in texts for cell in sample_of(text) if not is_gap_among_numbers(cell)]
    unit = shared_unit(some)
    words = not unit and sum(map(is_number, some)) < MOSTLY * len(some)
    if words and len(texts) == len(joined.files):
        return ReadColumn(joined.text(name), [])
    pieces, notes = [], []
    for cells in joined.files:
        values, (strays, guessed) = cells.numbers(name, unit)
        pieces.append(values)
        if len(strays):
            if _is_worded(values, strays, MOSTLY if cells.is_parsed(name) else 0.5):
                return ReadColumn(joined.text(name), [])
            more = f", like {len(strays) - 1:,} more there" * (len(strays) > 1)
            notes.append(
                f'{cells.table.entry.name}, line {strays.index[0]:,}: "{strays.iloc[0][:30]}" in '
                f'column "{name}" is not a number, and counts as a gap{more}.'
            )
        if guessed:
            notes.append(
                f'In column "{name}", the mark in {guessed} could be a decimal one or part '
                "thousands. Check the values, or save them with no marks between thousands."
            )
    return ReadColumn(np.concatenate(pieces) if pieces[1:] else pieces[0], notes, unit)


def _is_worded(values: Array, strays: pd.Series, least: float) -> bool:
    """Whether less than that share are numbers, or the words are as real, as "3+" is after 2."""
    count = int(np.isfinite(values).sum())
    if len(strays) > 1 and count < least * (count + len(strays)):
        return True
    often = len(strays) > 0.02 * len(values) + 2
    return bool(often and pd.Series(values).nunique() + strays.nunique() <= GRADES)
