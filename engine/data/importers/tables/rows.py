"""Tables of features as a dataset of rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....errors import GlassnetError
from ....nn.layer import Array
from ....system.machine import usable_cores
from ...columns import Column
from ...dataset import TRAIN, make_dataset
from ...encoding import Values, encode, fit_column, gaps_in
from ...splits import split
from .. import limits
from ..collector import Collector, Options
from ..draft import ColumnReport, Draft
from ..entries import Entry
from ..parts import is_part, named_part
from .cells import Cells
from .joining import Joined, join_tables
from .label import find_column, read_labels
from .suspects import GIVEAWAYS, Suspicion, suspect
from .values import as_categories, is_gap_among_numbers, is_number, sample_of, shared_unit

SAMPLE = 5000
MOSTLY = 0.8
"""A column with this share of numbers is one of numbers, and its other cells are gaps."""


class ReadColumn(NamedTuple):
    values: Values
    notes: list[str]
    unit: str = ""


def draft_rows(entries: list[Entry], collector: Collector, origin: str) -> Draft:
    joined = join_tables(entries, collector)
    labels, classes = read_labels(joined.column(joined.label), joined.label)
    collector.skipped += [
        (joined.where(int(r)), "It has no label.") for r in np.flatnonzero(labels < 0)
    ]
    joined, labels = joined.only(labels >= 0), labels[labels >= 0]
    names = [name for name in joined.names if name != joined.label]
    with ThreadPoolExecutor(usable_cores()) as threads:
        read = dict(zip(names, threads.map(lambda n: _values(joined, n), names), strict=True))
    table = {name: each.values for name, each in read.items()}
    given, suspicions = _judge(table, labels, joined, collector.options)
    used = {n: v for n, v in table.items() if n not in suspicions or not suspicions[n].leave_out}
    parts = split(_row_hashes(used, len(labels)), labels, given)
    train = np.flatnonzero(parts == TRAIN)
    columns = {n: column for n in used if (column := fit_column(n, used[n], train, read[n].unit))}
    suspicions |= {n: Suspicion("is empty in the training rows") for n in used if n not in columns}
    if not columns:
        why = "".join(f' "{name}" {each.reason}.' for name, each in list(suspicions.items())[:3])
        raise GlassnetError(
            f"{origin} has no column to learn from, besides its label.{why} "
            "--keep-column uses one all the same."
        )
    features = sum(len(column.feature_names) for column in columns.values())
    limits.check(features, limits.MOST_FEATURES, "features, with one for each category")
    limits.check_cells(features * len(labels), bytes_each=8)
    dataset = make_dataset(
        origin, encode(list(columns.values()), used), labels, parts, classes,
        columns=tuple(columns.values()), label_column=joined.label,
        source=f"Imported from {origin}",
        labels_from=f'column "{joined.label}" of {joined.tables[0].layout.entry.name}',
    )  # fmt: skip
    reports = [_report(n, table[n], columns.get(n), suspicions.get(n)) for n in names]
    notes = [report.remark for report in reports if report.remark]
    notes += [note for name in columns for note in read[name].notes]
    return Draft(dataset, collector.skipped, collector.notes + notes, joined.choices, reports)


def _values(joined: Joined, name: str) -> ReadColumn:
    cells = joined.column(name)
    some = [cell for cell in sample_of(cells) if not is_gap_among_numbers(cell)]
    unit = shared_unit(some)
    if not unit and sum(map(is_number, some)) < MOSTLY * len(some):
        return ReadColumn(as_categories(cells), [])
    read = [table.numbers(name, unit) for table in joined.tables]
    notes = []
    for table, (values, strays, guessed) in zip(joined.tables, read, strict=True):
        if len(strays) > max(len(values) - np.isnan(values).sum(), 1) or _is_graded(
            table, name, strays
        ):
            return ReadColumn(as_categories(cells), [])
        if len(strays):
            more = f", like {len(strays) - 1:,} more there" * (len(strays) > 1)
            notes.append(
                f'{table.where(strays[0])}: "{table.frame[name].iloc[strays[0]][:30]}" in column '
                f'"{name}" is not a number, and counts as a gap{more}.'
            )
        if guessed:
            notes.append(
                f'In column "{name}", the mark in {guessed} could be a decimal one or part '
                "thousands. Check the values, or save them with no marks between thousands."
            )
    values = np.concatenate([each.values for each in read]) if read[1:] else read[0].values
    return ReadColumn(values, notes, unit)


def _is_graded(table: Cells, name: str, strays: Array) -> bool:
    """As 0, 1, 2 and "3+" are: a few values, of which the words are as real as the numbers."""
    return len(strays) > 0.02 * len(table.frame) + 2 and table.frame[name].nunique() <= 12


def _judge(
    table: dict[str, Values], labels: Array, joined: Joined, options: Options
) -> tuple[Array, dict[str, Suspicion]]:
    """Each row's given part, and what is to be said against any columns."""
    given, found = joined.parts, {}
    count = min(len(labels), SAMPLE)
    rows = np.sort(np.random.default_rng(0).choice(len(labels), count, replace=False))
    for name, values in table.items():
        if isinstance(values, pd.Categorical) and _names_parts(values):
            given = np.array([*map(named_part, values.categories), TRAIN], np.uint8)[values.codes]
            found[name] = Suspicion("says which rows are for training, validation and test")
        elif len(pd.unique(values[rows])) < 3 and pd.Series(values).nunique() < 2:
            found[name] = Suspicion("has no two different values")
        elif suspicion := suspect(name, values[rows], labels[rows]):
            found[name] = suspicion
    if all(name in found and found[name].leave_out for name in table):  # there is nothing else
        found |= {n: s._replace(leave_out=False) for n, s in found.items() if s in GIVEAWAYS}
    for asked in (*options.keep_columns, *options.drop_columns):
        if not (name := find_column(joined.names, asked) or ""):
            raise GlassnetError(f'There is no column "{asked}" to keep or to drop.')
        if asked in options.drop_columns:
            found[name] = Suspicion("was not wanted")
        elif name in found:
            found[name] = found[name]._replace(leave_out=False)
    return given, found


def _names_parts(values: pd.Categorical) -> bool:
    return 1 < len(values.categories) < 9 and all(map(is_part, values.categories))


def _row_hashes(table: dict[str, Values], count: int) -> Array:
    """Copies of a row share one, unless rows repeat so often that they are cases, not copies."""
    hashes = np.zeros(count, np.uint64)
    for values in table.values():
        numbers = values.codes.astype(float) if isinstance(values, pd.Categorical) else values
        hashes ^= numbers.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    if len(pd.unique(hashes)) < min(count / 2, 200):
        hashes += pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)
    return np.asarray(pd.util.hash_array(hashes))


def _report(
    name: str, values: Values, column: Column | None, suspicion: Suspicion | None
) -> ColumnReport:
    report = ColumnReport(name, column)
    if column:
        report = replace(report, gaps=int(gaps_in(column, values).sum()))
    return replace(report, doubt=suspicion.reason) if suspicion else report
