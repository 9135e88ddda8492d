"""Finding how a table of pixels is laid out: its separator, its header, and its first row."""

import csv

from ....errors import GlassnetError
from ...names import tidy
from ..entries import Entry
from .lines import (
    PACKED,
    SEPARATORS,
    Table,
    count_numbers,
    first_lines,
    numbers_its_columns,
    spread_pixels,
    try_separator,
)

SAMPLE_LINES = 60


class NotPixelsError(GlassnetError):
    """The file is no table of labelled pixels. Among others that are, it is skipped."""


def find_pixel_layout(entry: Entry, encoding: str) -> Table:
    lines = first_lines(entry, encoding, SAMPLE_LINES)
    spread = _unpacked(lines)
    lines = spread or lines
    tried = {mark: _sample(lines, mark) for mark in SEPARATORS if any(mark in s for s in lines)}
    separator = max(tried, key=lambda mark: sum(row[2] for row in tried[mark]), default=",")
    rows = tried.get(separator, [])
    most = max((numbers for _, _, numbers in rows), default=0)
    body = [row for row in rows if row[2] >= max(4, most / 2)]
    if body and numbers_its_columns(body[0][1]):
        body = body[1:]
    if not body:
        raise NotPixelsError(f"{entry.name} has no rows of pixels or of features.")
    start, width = body[0][0], len(body[0][1])
    above = {line: cells for line, cells, _ in rows if line < start}
    # Of a header, a row of groups and a row of units, the header has the most different names.
    line = max(above, key=lambda line: len(set(above[line])), default=0)
    header = [tidy(cell) for cell in above.get(line, [])]
    filled_width = max(c for c, cell in enumerate(body[0][1], 1) if cell.strip())
    if len(header) >= filled_width:
        del above[line]
    else:  # there is no telling which name goes with which column
        header = []
    if any(header[width:]):
        raise GlassnetError(
            f"{entry.name}, line {start}: there are {width} cells, and {len(header)} in the header."
        )
    padded = [(cells + [""] * width)[:width] for cells in (header, *(row[1] for row in body))]
    return Table(
        entry,
        encoding,
        separator,
        header and padded[0],
        padded[1:],
        start,
        list(above),
        bool(spread),
    )


def _sample(lines: list[str], separator: str) -> list[tuple[int, list[str], int]]:
    return [(line, cells, count_numbers(cells)) for line, cells in try_separator(lines, separator)]


def _unpacked(lines: list[str]) -> list[str]:
    """The lines with a column for each pixel, if under a header one cell holds them all."""
    rows = [line for line in lines if line.strip()]
    top = next((n for n, line in enumerate(rows) if PACKED.search(line)), 0)
    mark = max(SEPARATORS[:-1], key=rows[top - 1].count) if top else ""
    if not top or not (found := PACKED.search(rows[top])) or mark not in rows[top]:
        return []
    try:
        names, cells = csv.reader(rows[top - 1 : top + 1], delimiter=mark)
    except (csv.Error, ValueError):
        return []
    place = next((c for c, cell in enumerate(cells) if PACKED.search(cell)), None)
    if place is None or len(names) != len(cells):
        return []
    names = ['"{}"'.format(name.replace('"', "")) for name in names]
    names[place : place + 1] = [f"pixel{n}" for n in range(len(found[1].split()))]
    return spread_pixels(
        [mark.join(names) if line == rows[top - 1] else line for line in lines], mark
    )
