"""Parsing a table of features a block of lines at a time, on every core."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from ....errors import GlassnetError
from ....nn.layer import Array
from ....system.machine import usable_cores
from .. import limits
from .lines import Table, count_byte, spaced, text_chunks
from .values import LARGEST

NO_MARK = "\x1f"
"""A decimal mark that no table has, so that only whole numbers are parsed."""
EMPTY, NOTHING = pa.scalar("", pa.large_string()), pa.scalar(None, pa.large_string())


class ParsedRows(NamedTuple):
    numbers: Array
    """(columns, rows) float64, for the columns that were expected to be plain numbers."""
    text: pa.Table
    """The other columns, and those of the expected ones that hold anything else here."""
    lines: Array
    """The line of each row."""
    remarks: list[int]
    """The lines that are no rows."""


def read_blocks(
    table: Table, plain: list[str], progress: Callable[[float], object]
) -> Iterator[ParsedRows]:
    """`plain` names the columns that are expected to be plain numbers."""
    waiting: deque[Future[ParsedRows]] = deque()
    with ThreadPoolExecutor(cores := usable_cores()) as threads:
        for first, data, done in text_chunks(table.entry, table.encoding):
            limits.check(first * len(table.names), limits.MOST_CELLS, "cells")
            if first == 1:
                limits.check_cells(int(data.count(b"\n") / max(done, 1e-9)) * len(table.names))
                first, data = table.start, data.split(b"\n", table.start - 1)[-1]
            waiting.append(threads.submit(_block, table, plain, first, data))
            if len(waiting) > 2 * cores:
                yield waiting.popleft().result()
            progress(done)
        yield from (block.result() for block in waiting)


def _block(table: Table, plain: list[str], first: int, data: bytes) -> ParsedRows:
    """By the quickest of three ways that reads it rightly."""
    if table.separator == " ":
        data = "\n".join(spaced(data.decode().split("\n"), " ")).encode()
    block = _regular(table, plain, first, data) if plain else None
    if block and _within_range(block.numbers):
        return block
    block = _regular(table, [], first, data) or _row_by_row(table, first, data.decode())
    numbers, text = np.full((len(plain), len(block.lines)), np.nan), block.text
    for own, name in zip(numbers, plain, strict=True) if _mark(table) == "." else ():
        with suppress(pa.ArrowInvalid):  # one odd column need not hold up the rest
            own[:] = text[name].cast(pa.float64())
            text = text.drop_columns(name) if _within_range(own) else text
    return block._replace(numbers=numbers, text=text)


def _regular(table: Table, plain: list[str], first: int, data: bytes) -> ParsedRows | None:
    """At the speed of Arrow's parser, if every line is one whole row or is empty."""
    quoted = b'"' in data
    types = dict.fromkeys(table.names, pa.large_string()) | dict.fromkeys(plain, pa.float64())
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=table.names
            ),
            arrow_csv.ParseOptions(
                delimiter=table.separator, quote_char=quoted and '"', ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=table.gaps if plain else [],
                decimal_point=_mark(table),
            ),
        )
    except pa.ArrowInvalid:
        return None
    text = cells.drop_columns(plain)
    if _repeats_header(table, text):
        return None
    if quoted and (
        len(cells) != count_byte(data, "\n")  # a cell has line breaks
        or any(_any(compute.starts_with(column, ' "')) for column in text.columns)  # kept quotes
    ):
        return None
    lines = np.arange(first, first + len(cells))
    if all(map(_may_be_blank, cells.itercolumns())):
        spare = f' \t"{table.separator}'.encode()
        filled = [bool(line.strip(spare)) for line in data.split(b"\n")[:-1]]
        cells, text, lines = cells.filter(filled), text.filter(filled), lines[filled]
    numbers = np.empty((len(plain), 0) if plain else (0, len(lines)))
    if plain and len(lines):
        batch = cells.select(plain).combine_chunks().to_batches()[0]
        numbers = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
    columns = [compute.if_else(compute.equal(c, EMPTY), NOTHING, c) for c in text.columns]
    return ParsedRows(numbers, pa.table(columns, text.column_names), lines, [])


def _mark(table: Table) -> str:
    return table.mark or ("." if table.separator == "," else NO_MARK)


def _within_range(numbers: Array) -> bool:
    return not ((numbers > LARGEST).any() or (numbers < -LARGEST).any())


def _any(truths: pa.ChunkedArray) -> bool:
    return bool(compute.any(truths).as_py())


def _repeats_header(table: Table, text: pa.Table) -> bool:
    headings = dict(zip(table.names, table.header, strict=False))
    return bool(headings) and all(_holds(text[name], headings[name]) for name in text.column_names)


def _may_be_blank(cells: pa.ChunkedArray) -> bool:
    return bool(cells.null_count) if cells.type == pa.float64() else _holds(cells, "")


def _holds(cells: pa.ChunkedArray, text: str) -> bool:
    return _any(compute.equal(compute.ascii_trim_whitespace(cells), text.strip()))


def _row_by_row(table: Table, first: int, text: str) -> ParsedRows:
    """Slower, but it skips remarks, fills short rows, and can say where a fault is."""
    rows, lines, remarks, width = [], [], [], len(table.names)
    for line, cells in table.rows(text.split("\n")[:-1], first):
        where = f"{table.entry.name}, line {line:,}"
        if any(map(str.strip, cells[width:])):
            raise GlassnetError(f"{where}: there are {len(cells):,} cells instead of {width:,}.")
        if (len(cells) < width and "\n" in cells[-1]) or _swallows_rows(cells, table.separator):
            raise GlassnetError(f"{where}: a quotation mark is never closed.")
        short = len(cells) < width and (len(cells) == 1 or cells[0].startswith("#"))
        cells = (cells + [""] * width)[:width]
        if short or cells == table.header:
            remarks.append(line)
        else:
            rows.append([cell.strip() or None for cell in cells])
            lines.append(line)
    columns = [pa.array([row[c] for row in rows], pa.large_string()) for c in range(width)]
    numbers = np.empty((0, len(rows)))
    return ParsedRows(numbers, pa.table(columns, table.names), np.array(lines, int), remarks)


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell runs from one stray quotation mark to another, whole rows further on."""
    each = len(cells) - 1
    return each > 1 and any(0 < each * c.strip().count("\n") == c.count(separator) for c in cells)
