"""Columns that would teach a network nothing true: identifiers, and those that give the label away.

Either kind can score well here and be useless on new rows, where ids are new and the label unknown.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ....nn.layer import Array
from ...encoding import Values
from ..parts import words

ID_WORDS = {"id", "uuid", "guid", "serial", "rowid", "unnamed"}
NUMBERING_WORDS = {
    "index",
    "idx",
    "key",
    "no",
    "nr",
    "number",
    "code",
    "ref",
    "row",
    "phone",
    "account",
    "ticket",
}
FEWEST_ROWS = 12
"""Among fewer, any column may look like either by chance."""
COPY, TELLING = 0.98, 0.95
"""The share of a blind guess's mistakes that a column puts right alone: to be left out, and to be
pointed out."""


class Suspicion(NamedTuple):
    reason: str
    """It follows the column's name in a sentence."""
    leave_out: bool = True


IDENTIFIER = Suspicion("looks like an identifier: nearly every row has its own")
SAME_CLASS = Suspicion("gives the label away: each value goes with one class")
SAME_VALUE = Suspicion("gives the label away: it is all but constant within each class")
GIVEAWAYS = SAME_CLASS, SAME_VALUE


def suspect(name: str, values: Values, labels: Array) -> Suspicion | None:
    """For a sample of the rows, in the file's order."""
    codes, different = pd.factorize(values)
    filled = int((codes >= 0).sum())
    share, named = len(different) / max(filled, 1), words(name)
    whole = isinstance(values, pd.Categorical) or not (np.nan_to_num(values) % 1).any()
    named_as_id = whole and bool(ID_WORDS.intersection(named[:1] + named[-1:]))
    if named_as_id and share > 0.5:
        return IDENTIFIER
    if len(labels) < FEWEST_ROWS:
        return None
    if whole and filled >= FEWEST_ROWS and _identifies(named, values, share, len(different)):
        return IDENTIFIER
    if _power((codes < 0).astype(int), labels) >= COPY:
        return Suspicion("gives the label away: it is empty for one class and filled for the other")
    power = _power(codes + 1, labels)
    if power >= COPY and len(different) <= 3 * (labels.max() + 1):
        return SAME_CLASS
    if not isinstance(values, pd.Categorical) and filled == len(labels):
        within = values - (np.bincount(labels, values) / np.bincount(labels).clip(1))[labels]
        if within.var() < 0.005 * values.var() and 3 * (labels.max() + 1) < len(labels):
            return SAME_VALUE
        changes = np.count_nonzero(np.diff(labels[np.lexsort((-labels, values))]))
        mixed = len(pd.unique(codes * (labels.max() + 1) + labels)) > len(different)
        power = 1 if changes < len(pd.unique(labels)) and not mixed else power
    if power >= COPY and isinstance(values, pd.Categorical):
        return SAME_CLASS
    if power >= TELLING:
        reason = "may give the label away: it tells the class by itself. Is it known beforehand?"
        return Suspicion(reason, leave_out=False)
    if named_as_id and len(different) > FEWEST_ROWS:
        return Suspicion("is named like an identifier, though its values repeat", leave_out=False)
    return None


def _identifies(named: list[str], values: Values, share: float, different: int) -> bool:
    """Of text or whole numbers. `share` is of different values among the cells."""
    if isinstance(values, pd.Categorical):
        return share > 0.9 or (share > 0.5 and different > 20)
    steps = np.diff(numbers := values[~np.isnan(values)])
    counts_up = (steps > 0).all() or (steps < 0).all() or np.ptp(numbers) < 1.05 * different
    return share == 1 and bool(counts_up or (ID_WORDS | NUMBERING_WORDS).intersection(named))


def _power(codes: Array, labels: Array) -> float:
    """How well the other rows with the same value tell a row's class: 0 is no better than none."""
    pairs, counts = np.unique(codes * (classes := labels.max() + 1) + labels, return_counts=True)
    commonest = np.zeros(codes.max() + 1, int)
    np.maximum.at(commonest, pairs // classes, counts)
    right, blind = commonest[commonest > 1].sum(), np.bincount(labels).max()
    return float((right - blind) / max(len(labels) - blind, 1))
