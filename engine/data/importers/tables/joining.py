"""One table of features from several files, such as train.csv and test.csv."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....errors import GlassnetError
from ....nn.layer import Array
from ...dataset import TRAIN
from ..choices import Choice, one_dataset
from ..collector import Collector
from ..entries import Entry
from ..parts import named_part
from .cells import Cells, read_cells
from .label import choose_label, label_choices
from .layout import Layout, NoRowsError, find_layout


@dataclass(frozen=True, eq=False)
class Joined:
    tables: list[Cells]
    """Each has all the columns of the first."""
    label: str
    choices: dict[str, Choice]
    """The columns that could be the label, beginning with the one that is."""

    @property
    def names(self) -> list[str]:
        return list(self.tables[0].frame)

    @property
    def parts(self) -> Array:
        """Each row's part, by the name of its file."""
        named = [named_part(table.layout.entry.name) or TRAIN for table in self.tables]
        return np.repeat(np.array(named, np.uint8), [len(table.frame) for table in self.tables])

    def column(self, name: str) -> pd.Series:
        pieces = [table.frame[name] for table in self.tables]
        return pd.concat(pieces) if pieces[1:] else pieces[0]

    def where(self, row: int) -> str:
        for table in self.tables:
            if row < len(table.frame):
                break
            row -= len(table.frame)
        return table.where(row)

    def only(self, kept: Array) -> "Joined":
        if kept.all():
            return self
        own = np.split(kept, np.cumsum([len(table.frame) for table in self.tables[:-1]], dtype=int))
        tables = [replace(t, frame=t.frame[rows]) for t, rows in zip(self.tables, own, strict=True)]
        return replace(self, tables=[table for table in tables if len(table.frame)])


def join_tables(entries: list[Entry], collector: Collector) -> Joined:
    """The first of the entries is a table of features; the rest may be anything."""
    layouts = _layouts(entries, collector)
    kept = one_dataset(layouts, collector.options.only)
    collector.skipped += [(name, "From another dataset.") for name in layouts if name not in kept]
    first, *others = sorted(
        (layout for name, layout in layouts.items() if name in kept),
        key=lambda layout: named_part(layout.entry.name) or TRAIN,
    )
    tables = [read_cells(first, collector.progress)]
    frame = tables[0].frame
    unnamed = (
        n for n, cell in zip(first.names, first.header or first.names, strict=True) if not cell
    )
    spare = [n for n in (unnamed if first.header else first.names) if not frame[n].count()]
    tables[0] = replace(tables[0], frame=frame.drop(columns=spare) if spare else frame)
    names, choices = list(tables[0].frame), label_choices(tables[0].frame)
    label = choose_label(first.entry.name, names, choices, collector.options.label_column)
    for layout in others:
        if label not in layout.names:
            collector.skipped.append((layout.entry.name, f'It has no column "{label}".'))
        elif missing := [name for name in names if name not in layout.names]:
            raise GlassnetError(
                f'{layout.entry.name} has no column "{missing[0]}", which {first.entry.name} has.'
            )
        else:
            tables.append(read_cells(layout, collector.progress))
    collector.skipped += [pair for table in tables for pair in table.skipped]
    return Joined(tables, label, {label: Choice(label, "")} | choices)


def _layouts(entries: list[Entry], collector: Collector) -> dict[str, Layout]:
    main, *others = entries
    layouts = {main.name: find_layout(main, collector.options.encoding)}
    for entry in others:
        reason = f"Not of the same kind as {main.name}."
        if entry.suffix in (main.suffix, ".test") and "submission" not in entry.base.lower():
            try:
                layouts[entry.name] = find_layout(entry, collector.options.encoding)
                continue
            except NoRowsError as error:
                reason = str(error)
        collector.skipped.append((entry.name, reason))
    return layouts
