"""One table of features from several files, such as train.csv and test.csv."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....errors import GlassnetError
from ....nn.layer import Array
from ...dataset import TRAIN
from ..choices import Choice, one_dataset
from ..collector import Collector
from ..entries import Entry, suffix
from ..parts import named_part
from .cells import Cells, read_cells
from .label import choose_label, label_choices, unlikely_labels
from .layout import NoRowsError, find_layout
from .lines import Table


@dataclass(frozen=True, eq=False)
class Joined:
    files: list[Cells]
    """Each has all the columns of the first."""
    label: str
    choices: dict[str, Choice]
    """The columns that could be the label, beginning with the one that is."""

    @property
    def names(self) -> list[str]:
        return list(self.files[0].frame)

    @property
    def parts(self) -> Array:
        """Each row's part, by the name of its file."""
        named = [named_part(cells.table.entry.name) or TRAIN for cells in self.files]
        return np.repeat(np.array(named, np.uint8), [len(cells.frame) for cells in self.files])

    def text(self, name: str) -> pd.Series:
        pieces = [cells.text(name) for cells in self.files]
        return pd.concat(pieces) if pieces[1:] else pieces[0]

    def where(self, row: int) -> str:
        for cells in self.files:
            if row < len(cells.frame):
                break
            row -= len(cells.frame)
        return cells.where(row)

    def only(self, kept: Array) -> "Joined":
        if kept.all():
            return self
        own = np.split(kept, np.cumsum([len(cells.frame) for cells in self.files[:-1]], dtype=int))
        files = [replace(t, frame=t.frame[rows]) for t, rows in zip(self.files, own, strict=True)]
        return replace(self, files=[cells for cells in files if len(cells.frame)])


def join_tables(entries: list[Entry], collector: Collector) -> Joined:
    """The first of the entries is a table of features; the rest may be anything."""
    tables = _tables(entries, collector)
    kept = one_dataset(tables, collector.options.only)
    collector.skipped += [(name, "From another dataset.") for name in tables if name not in kept]
    first, *others = sorted(
        (table for name, table in tables.items() if name in kept),
        key=lambda table: named_part(table.entry.name) or TRAIN,
    )
    asked = collector.options.label_column
    files = [read_cells(first, unlikely_labels(first.names, asked), collector.progress)]
    frame = files[0].frame
    unnamed = (
        n for n, cell in zip(first.names, first.header or first.names, strict=True) if not cell
    )
    spare = [n for n in (unnamed if first.header else first.names) if not frame[n].count()]
    files[0] = replace(files[0], frame=frame.drop(columns=spare))
    names, choices = list(files[0].frame), label_choices(files[0].frame)
    label = choose_label(first.entry.name, names, choices, asked)
    for table in others:
        if label not in table.names:
            collector.skipped.append((table.entry.name, f'It has no column "{label}".'))
        elif missing := [name for name in names if name not in table.names]:
            raise GlassnetError(
                f'{table.entry.name} has no column "{missing[0]}", which {first.entry.name} has.'
            )
        else:
            files.append(read_cells(table, set(names) - {label}, collector.progress))
    collector.skipped += [pair for cells in files for pair in cells.skipped]
    return Joined(files, label, {label: Choice(label, "")} | choices)


def _tables(entries: list[Entry], collector: Collector) -> dict[str, Table]:
    main, *others = entries
    tables = {main.name: find_layout(main, collector.options.encoding)}
    for entry in others:
        reason = f"Not of the same kind as {main.name}."
        alike = suffix(entry.name) in (suffix(main.name), ".test")
        if alike and "submission" not in entry.base.lower():
            try:
                tables[entry.name] = find_layout(entry, collector.options.encoding)
                continue
            except NoRowsError as error:
                reason = str(error)
        collector.skipped.append((entry.name, reason))
    return tables
