"""A table as text: its lines, its separator, and where its header and its rows begin."""

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from ....errors import GlassnetError
from ...names import tidy
from .. import limits
from ..entries import Entry

SEPARATORS = ",;\t| "
BLOCK, SAMPLE_LINES, MOST_LINES_IN_A_CELL = 2_000_000, 60, 30
LABEL_NAMES = ("label", "labels", "class", "target", "y", "digit", "category", "character")
INDEX_NAMES = ("", "id", "index", "idx", "row", "imageid", "image_id", "unnamed: 0")
PACKED = re.compile(r'"?\[?(?<![\d.])([\d.]++(?: ++[\d.]++){15,}+) *\]?"?')
"""A whole picture in one cell, with spaces between its pixels."""
NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d+)?|\.\d+|\d+\.)([eE][-+]?\d+)?\s*")


class NotPixelsError(GlassnetError):
    """The file is no table of labelled pixels. Among others that are, it is skipped."""


@dataclass(frozen=True)
class Table:
    entry: Entry
    encoding: str
    separator: str
    header: list[str]
    """As wide as the rows, or empty if there is none."""
    sample: list[list[str]]
    """The first rows, all as wide as the first."""
    start: int
    """The number of the first line of pixels."""
    titles: list[int]
    """The lines above that, apart from the header."""
    packed: bool = False
    """Whether the pixels share one cell. They are spread out as the lines are read."""

    def blocks(self) -> Iterator[tuple[int, list[str], float]]:
        """From the first row on: a line's number, lines from there, and the share read."""
        for first, lines, done in text_blocks(self.entry, self.encoding):
            lines = lines[max(self.start - first, 0) :]
            lines = _spread(lines, self.separator) if self.packed else lines
            yield max(first, self.start), spaced(lines, self.separator), done


def open_table(entry: Entry, encoding: str) -> Table:
    entry.check_kind()
    with closing(text_blocks(entry, encoding)) as blocks:
        lines = next(blocks, (1, [], 0))[1]
    filled = (n for n, line in enumerate(lines, 1) if line.strip(SEPARATORS))
    lines = lines[: max(islice(filled, SAMPLE_LINES), default=0)]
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
        raise NotPixelsError(f"{entry.name} has no rows of pixels or other numbers.")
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


def records(lines: list[str], separator: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its line."""
    reader = csv.reader((f"{s}\n" for s in lines), delimiter=separator, skipinitialspace=True)
    line = first
    for cells in reader:
        if any(map(str.strip, cells)):
            yield line, cells
        line = first + reader.line_num


def count_numbers(cells: list[str]) -> int:
    return sum(map(bool, map(NUMBER.fullmatch, cells)))


def _sample(lines: list[str], separator: str) -> list[tuple[int, list[str], int]]:
    try:
        rows = list(records(spaced(lines, separator), separator))
    except csv.Error:  # a cell too long to be one
        return []
    return [(line, cells, count_numbers(cells)) for line, cells in rows]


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
    return _spread([mark.join(names) if line == rows[top - 1] else line for line in lines], mark)


def _spread(lines: list[str], separator: str) -> list[str]:
    return [PACKED.sub(lambda found: separator.join(found[1].split()), line) for line in lines]


def spaced(lines: list[str], separator: str) -> list[str]:
    return [" ".join(line.split()) for line in lines] if separator == " " else lines


def numbers_its_columns(cells: list[str]) -> bool:
    """Whether this is the header 0, 1, 2… that pandas gives to columns without names."""
    names = [cell.strip().lower() for cell in cells]
    named = [name for name in names if name not in LABEL_NAMES + INDEX_NAMES]
    counting = [str(number) for number in range(len(names) + 1)]
    if len(names) > 260:  # pixels could not count so high
        return ",".join(counting[1:258]) in ",".join(names)
    return named == counting[: len(named)] or (
        named != names and named == counting[1:][: len(named)]
    )


def text_blocks(entry: Entry, encoding: str) -> Generator[tuple[int, list[str], float]]:
    """`text_chunks`, as lines."""
    with closing(text_chunks(entry, encoding)) as chunks:
        for first, text, done in chunks:
            yield first, text.split("\n"), done


def text_chunks(entry: Entry, encoding: str) -> Generator[tuple[int, str, float]]:
    """A line's number, whole lines from there, and the share of the file that has been read."""
    first, size = 1, 0
    with entry.open() as file:
        text = io.TextIOWrapper(file, encoding)
        try:
            while block := text.read(BLOCK):
                block += (rest := text.readline(limits.LONGEST_LINE))
                limits.check(len(rest) + 1, limits.LONGEST_LINE, "characters in a line")
                quotes = block.count('"') if '"' in block else 0
                for _ in range(MOST_LINES_IN_A_CELL):
                    if quotes % 2:  # a quoted cell may hold line breaks
                        block += (rest := text.readline(limits.LONGEST_LINE))
                        quotes += rest.count('"')
                size += len(block)
                block = block.removeprefix("\ufeff").removesuffix("\n")
                following = first + block.count("\n") + 1
                limits.check_unpacked(size, entry.size)
                limits.check(following, limits.MOST_IMAGES, "lines")
                yield first, block, min(size / entry.size, 1)
                first = following
        except UnicodeError:
            raise GlassnetError(
                f"{entry.name} is not {encoding.upper()} text. Save it as UTF-8, or choose its "
                "encoding (--encoding): cp932 for Japanese Excel, cp1252 for Western, or utf-16."
            ) from None
