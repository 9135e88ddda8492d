"""From a table's columns to a network's inputs, and back."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..nn.layer import Array
from ..system.machine import usable_cores
from .columns import Column

Values: TypeAlias = Array | pd.Categorical
"""A column's cells: float64 with NaN for a gap, or categories."""
MOST_CATEGORIES = 100
MEDIAN_ROWS = 50_000
"""The median of more rows than this is taken from an even sample of them."""
PIECE = 8192
"""Rows encoded at once, so that they stay in the cache."""
NARROW = 1e-3
"""Numbers that spread over less than this share of their size lose digits in float32."""


def fit_column(name: str, values: Values, rows: Array, unit: str = "") -> Column | None:
    """How to encode it, judged by those rows alone. None if it is empty in all of them."""
    if isinstance(values, pd.Categorical):
        counts = values[rows].value_counts().sort_values(ascending=False, kind="stable")
        common = counts[counts > 0].index[:MOST_CATEGORIES]
        kept = tuple(category for category in values.categories if category in common)
        return Column(name=name, categories=kept, fill=common[0]) if kept else None
    for some in (rows[:: 1 + len(rows) // MEDIAN_ROWS], rows):
        if len(numbers := (numbers := values[some])[~np.isnan(numbers)]):
            median = float(np.median(numbers))
            narrow = numbers.std() < NARROW * abs(median)
            return Column(name=name, fill=median, offset=median if narrow else 0, unit=unit)
    return None


def gaps_in(column: Column, values: Values) -> Array:
    """Which cells are filled in. A category that training never saw is one of them."""
    if isinstance(values, pd.Categorical):
        return np.asarray(~values.isin(column.categories))
    return np.asarray(np.isnan(values))


def encode(columns: Sequence[Column], table: Mapping[str, Values]) -> Array:
    """(n, features) float32, not yet scaled."""
    ranges = places(columns)
    hot = {c.name: _one_hot(c, table[c.name]) for c in columns if c.categories}
    rows = np.empty((len(table[columns[0].name]), ranges[-1].stop), np.float32)

    def fill(start: int) -> None:
        some = slice(start, start + PIECE)
        features = np.empty(rows[some].shape[::-1], np.float32)
        for column, place in zip(columns, ranges, strict=True):
            if column.categories:
                features[place] = hot[column.name][some].T
            else:
                numbers = table[column.name][some]
                features[place] = np.where(np.isnan(numbers), column.fill, numbers) - column.offset
        rows[some] = features.T

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(fill, range(0, len(rows), PIECE)))
    return rows


def decode(columns: Sequence[Column], rows: Array) -> pd.DataFrame:
    """Encoded rows as a person would read them, with their gaps filled."""
    table = {}
    for column, place in zip(columns, places(columns), strict=True):
        if column.categories:
            table[column.name] = np.array(column.categories)[rows[:, place].argmax(axis=1)]
        else:  # by way of text, float32's 5.1 stays 5.1 and is not 5.0999999
            table[column.name] = rows[:, place.start].astype(str).astype(float) + column.offset
    return pd.DataFrame(table)


def places(columns: Sequence[Column]) -> list[slice]:
    """Where each column's features lie in a row."""
    ends = np.cumsum([len(column.feature_names) for column in columns]).tolist()
    return list(map(slice, [0, *ends], ends))


def _one_hot(column: Column, values: pd.Categorical) -> Array:
    known = values.set_categories(column.categories).fillna(column.fill)
    return np.asarray(pd.get_dummies(known))
