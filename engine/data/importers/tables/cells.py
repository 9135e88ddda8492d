"""All the cells of a table of features, as text."""

import csv
import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from ....errors import GlassnetError
from ....nn.layer import Array
from ....system.machine import usable_cores
from .. import limits
from .layout import Layout
from .lines import records, spaced, text_chunks
from .values import Numbers, as_numbers, decimal_mark, is_number

NO_VALUES = "Not a row of values."
SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean)\b", re.IGNORECASE)
Block = tuple[pa.Table, Array, list[int]]
"""Its rows, the line of each, and the lines that are no rows."""


@dataclass(frozen=True, eq=False)
class Cells:
    layout: Layout
    frame: pd.DataFrame
    """Text, with each row's line as the index."""
    skipped: list[tuple[str, str]]

    @cached_property
    def mark(self) -> str | None:
        return decimal_mark(cell for row in self.layout.sample[:60] for cell in row[:200])

    def numbers(self, name: str, unit: str) -> Numbers:
        return as_numbers(self.frame[name], self.mark, self.layout.separator, unit)

    def where(self, row: int) -> str:
        return f"{self.layout.entry.name}, line {self.frame.index[row]:,}"


def read_cells(layout: Layout, progress: Callable[[float], object] = lambda done: None) -> Cells:
    names, name = layout.names, layout.entry.name
    blocks: list[Block] = []
    waiting: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(cores := usable_cores()) as threads:
        for first, text, done in text_chunks(layout.entry, layout.encoding):
            limits.check(first * len(names), limits.MOST_CELLS, "cells")
            if first == 1:
                limits.check_cells(int(text.count("\n") / max(done, 1e-9)) * len(names))
                first, text = layout.start, text.split("\n", layout.start - 1)[-1]
            waiting.append(threads.submit(_block, layout, names, first, text))
            if len(waiting) > cores:
                blocks.append(waiting.popleft().result())
            progress(done)
        blocks += [block.result() for block in waiting]
    frame = pa.concat_tables(block[0] for block in blocks).to_pandas()
    frame.index = np.concatenate([block[1] for block in blocks])
    ending = _closing_remarks(frame)
    remarks = [*layout.titles, *(line for block in blocks for line in block[2]), *ending]
    if len(frame) == len(ending):
        raise GlassnetError(f"{name} has no rows of values.")
    skipped = [(f"{name}, line {line:,}", NO_VALUES) for line in remarks]
    return Cells(layout, frame.iloc[: len(frame) - len(ending)], skipped)


def _block(layout: Layout, names: list[str], first: int, text: str) -> Block:
    """At the speed of Arrow's parser, if every line is one whole row or is empty."""
    mark, heading = layout.separator, max(layout.header, key=len, default="")
    text = "\n".join(spaced(text.split("\n"), mark)) if mark == " " else text
    quoted = '"' in text
    repeats = heading and heading[0] in text and all(name in text for name in layout.header)
    if not repeats and not (quoted and f'{mark} "' in text):  # Arrow would keep those quotes
        with suppress(pa.ArrowInvalid):
            data = text.encode(errors="replace")
            table = arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=mark, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            places = np.arange(first, first + len(table))
            if not quoted and not _may_be_blank(table[0]):
                return table, places, []
            filled = [bool(line.strip(f' \t"{mark}')) for line in text.split("\n")]
            if len(filled) == len(table):
                return table.filter(filled), places[filled], []
    lines = text.split("\n")
    try:
        return _row_by_row(layout, names, first, lines)
    except csv.Error:
        raise GlassnetError(
            f"{layout.entry.name} has a quotation mark that is never closed, or a huge cell."
        ) from None


def _may_be_blank(cells: pa.ChunkedArray) -> bool:
    return bool(cells.null_count or compute.any(compute.utf8_is_space(cells)).as_py())


def _row_by_row(layout: Layout, names: list[str], first: int, lines: list[str]) -> Block:
    """Slower, but it skips remarks, fills short rows, and can say where a fault is."""
    rows, places, remarks, width = [], [], [], len(names)
    for line, cells in records(lines, layout.separator, first):
        where = f"{layout.entry.name}, line {line:,}"
        if any(map(str.strip, cells[width:])):
            raise GlassnetError(f"{where}: there are {len(cells):,} cells instead of {width:,}.")
        if (len(cells) < width and "\n" in cells[-1]) or _swallows_rows(cells, layout.separator):
            raise GlassnetError(f"{where}: a quotation mark is never closed.")
        short = len(cells) < width and (len(cells) == 1 or cells[0].startswith("#"))
        cells = (cells + [""] * width)[:width]
        if short or cells == layout.header:
            remarks.append(line)
        else:
            rows.append([cell.strip() or None for cell in cells])
            places.append(line)
    columns = [pa.array([row[c] for row in rows], pa.large_string()) for c in range(width)]
    return pa.table(columns, names), np.array(places, int), remarks


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell runs from one stray quotation mark to another, whole rows further on."""
    each = len(cells) - 1
    return each > 1 and any(0 < each * c.strip().count("\n") == c.count(separator) for c in cells)


def _closing_remarks(frame: pd.DataFrame) -> Array:
    """The lines at the end that hold totals or a note."""
    count = 0
    for row in frame.tail(10).to_numpy(object, na_value="")[::-1]:
        filled = [(column, cell) for column, cell in enumerate(row) if cell.strip()]
        column, cell = filled[0] if filled else (0, "")
        note = len(filled) == 1 and column == 0 and len(row) > 2 and not is_number(cell)
        if not (note or SUMMARY.match(cell)) or (frame.iloc[:, column] == cell).sum() > 1:
            break
        count += 1
    return np.asarray(frame.index[len(frame) - count :])
