"""Tables of features as a dataset of rows."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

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
from .feature_columns import ReadColumn, read_column
from .joining import Joined, join_tables
from .label import find_column, read_labels
from .suspects import GIVEAWAYS, Suspicion, suspect

SAMPLE, PIECE, MANY_ROWS = 5000, 32_768, 10


def draft_rows(entries: list[Entry], collector: Collector, origin: str) -> Draft:
    joined = join_tables(entries, collector)
    labels, classes = read_labels(joined.text(joined.label), joined.label)
    collector.skipped += [
        (joined.where(int(r)), "It has no label.") for r in np.flatnonzero(labels < 0)
    ]
    joined, labels = joined.only(labels >= 0), labels[labels >= 0]
    names = [name for name in joined.names if name != joined.label]
    with ThreadPoolExecutor(usable_cores()) as threads:
        read = dict(zip(names, threads.map(partial(read_column, joined), names), strict=True))
        given, suspicions = _judge(read, labels, joined, collector.options)
        names_used = [n for n in names if n not in suspicions or not suspicions[n].leave_out]
        used = dict(zip(names_used, threads.map(lambda n: read[n].values, names_used), strict=True))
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
        labels_from=f'column "{joined.label}" of {joined.files[0].table.entry.name}',
    )  # fmt: skip
    reports = [_report(n, read[n], columns.get(n), suspicions.get(n)) for n in names]
    notes = [report.remark for report in reports if report.remark]
    notes += _lone_classes(joined, labels, classes)
    notes += [note for name in columns for note in read[name].notes]
    return Draft(dataset, collector.skipped, collector.notes + notes, joined.choices, reports)


def _lone_classes(joined: Joined, labels: Array, classes: list[str]) -> list[str]:
    """Beside classes of many rows, a class of one is most likely a slip."""
    counts = np.bincount(labels)
    lone = np.flatnonzero((counts == 1) & (np.median(counts) >= MANY_ROWS))
    return [
        f"{joined.where(int((labels == label).argmax()))}: no other row has the class "
        f'"{classes[label]}". Is it misspelt?'
        for label in lone
    ]


def _judge(
    table: dict[str, ReadColumn], labels: Array, joined: Joined, options: Options
) -> tuple[Array, dict[str, Suspicion]]:
    """Each row's given part, and what is to be said against any columns."""
    given, found = joined.parts, {}
    count = min(len(labels), SAMPLE)
    rows = np.sort(np.random.default_rng(0).choice(len(labels), count, replace=False))
    for name, column in table.items():
        some = column.sample(rows)
        if _names_parts(some) and _names_parts(column.values, fewest=2):
            values = pd.Categorical(column.values)
            given = np.array([*map(named_part, values.categories), TRAIN], np.uint8)[values.codes]
            found[name] = Suspicion("says which rows are for training, validation and test")
        elif pd.Series(some).nunique() < 2 and pd.Series(column.values).nunique() < 2:
            found[name] = Suspicion("has no two different values")
        elif suspicion := suspect(name, some, labels[rows]):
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


def _names_parts(values: Values, fewest: int = 0) -> bool:
    if not isinstance(values, pd.Categorical):
        return False
    return fewest <= len(values.categories) < 9 and all(map(is_part, values.categories))


def _row_hashes(table: dict[str, Values], count: int) -> Array:
    """Copies of a row share one, unless rows repeat so often that they are cases, not copies."""
    hashes = np.zeros(count, np.uint64)
    numbers = (v.codes if isinstance(v, pd.Categorical) else v for v in table.values())
    bits = (column.astype(float, copy=False).view(np.uint64) for column in numbers)
    columns = sorted(bits, key=np.sum)  # so that their order in the file plays no part
    for start in range(0, count, PIECE):  # so that they stay in the cache
        some = hashes[start : start + PIECE]
        for column in columns:
            some ^= column[start : start + PIECE]
            some ^= some >> np.uint64(32)
            some *= np.uint64(0x9E3779B97F4A7C15)
    if all(len(pd.unique(some)) < min(count / 2, 200) for some in (hashes[:PIECE], hashes)):
        hashes += pd.Series(hashes).groupby(hashes).cumcount().to_numpy(np.uint64)
    return np.asarray(pd.util.hash_array(hashes))


def _report(
    name: str, read: ReadColumn, column: Column | None, suspicion: Suspicion | None
) -> ColumnReport:
    report = ColumnReport(name, column)
    if column:
        report = replace(report, gaps=int(np.count_nonzero(gaps_in(column, read.values))))
    return replace(report, doubt=suspicion.reason) if suspicion else report
