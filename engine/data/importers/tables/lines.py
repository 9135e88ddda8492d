"""A table as text: how it is laid out, and its lines."""

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ....errors import GlassnetError
from ...names import tidy
from .. import limits
from ..entries import Entry
from .values import USUAL_GAPS, decimal_mark, is_gap

SEPARATORS = ",;\t| "
BLOCK, MOST_LINES_IN_A_CELL, LONGEST_TITLE = 2_000_000, 30, 200
LABEL_NAMES = ("label", "labels", "class", "target", "y", "digit", "category", "character")
INDEX_NAMES = ("", "id", "index", "idx", "row", "imageid", "image_id", "unnamed: 0")
PACKED = re.compile(r'"?\[?(?<![\d.])([\d.]++(?: ++[\d.]++){15,}+) *\]?"?')
"""A whole picture in one cell, with spaces between its pixels."""
SPACES = r"[^\S\x1c-\x1f]*"
"""Those that `float` ignores."""
NUMBER = re.compile(rf"{SPACES}[-+]?(\d+([.,]\d+)?|\.\d+|\d+\.)([eE][-+]?\d+)?{SPACES}")
Row = tuple[int, list[str]]
"""A line's number, and its cells."""


@dataclass(frozen=True)
class Table:
    """How a table of pixels or of features is laid out."""

    entry: Entry
    encoding: str
    separator: str
    header: list[str]
    """As wide as the rows, or empty if there is none."""
    sample: list[list[str]]
    """The first rows, all as wide as the first."""
    start: int
    """The number of the first row's line."""
    titles: list[int]
    """The lines above that, apart from the header."""
    packed: bool = False
    """Whether the pixels share one cell. They are spread out as the lines are read."""

    @cached_property
    def names(self) -> list[str]:
        """A different one for each column."""
        names: dict[str, None] = {}
        for number, cell in enumerate(self.header or [""] * len(self.sample[0]), 1):
            name = tidy(cell)[:LONGEST_TITLE] or f"column {number}"
            while name in names:
                name += f" ({number})"
            names[name] = None
        return list(names)

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark, if the first rows show one."""
        return decimal_mark(cell for row in self.sample[:60] for cell in row[:200])

    @cached_property
    def gaps(self) -> list[str]:
        """The ways in which it is likely to write a gap."""
        return list(USUAL_GAPS.union(filter(is_gap, {cell for row in self.sample for cell in row})))

    @property
    def is_small(self) -> bool:
        return self.entry.size <= BLOCK

    @property
    def rough_length(self) -> int:
        """A generous guess at the number of rows, from the first ones and the file's size."""
        written = sum(len(",".join(row)) + 1 for row in self.sample)
        guess = int(1.2 * self.entry.size * len(self.sample) / written)
        return min(guess, limits.MOST_IMAGES, limits.MOST_CELLS // len(self.names))

    def rows(self, lines: list[str], first: int) -> Iterator[Row]:
        try:
            yield from records(lines, self.separator, first)
        except csv.Error:
            raise GlassnetError(
                f"{self.entry.name} has a quotation mark that is never closed, or a huge cell."
            ) from None

    def blocks(self) -> Iterator[tuple[int, list[str], float]]:
        """From the first row on: a line's number, lines from there, and the share read."""
        for first, lines, done in text_blocks(self.entry, self.encoding):
            lines = lines[max(self.start - first, 0) :]
            lines = spread_pixels(lines, self.separator) if self.packed else lines
            yield max(first, self.start), spaced(lines, self.separator), done


def first_lines(entry: Entry, encoding: str, count: int) -> list[str]:
    """Enough to hold `count` that are not empty."""
    entry.check_kind()
    with closing(text_blocks(entry, encoding)) as blocks:
        lines = next(blocks, (1, [], 0))[1]
    filled = (n for n, line in enumerate(lines, 1) if line.strip(SEPARATORS))
    return lines[: max(islice(filled, count), default=0)]


def try_separator(lines: list[str], separator: str) -> list[Row]:
    try:
        return list(records(spaced(lines, separator), separator))
    except csv.Error:  # a cell too long to be one
        return []


def records(lines: list[str], separator: str, first: int = 1) -> Iterator[Row]:
    """The rows that are not empty, each with the number of its line."""
    reader = csv.reader((f"{s}\n" for s in lines), delimiter=separator, skipinitialspace=True)
    line = first
    for cells in reader:
        if any(map(str.strip, cells)):
            yield line, cells
        line = first + reader.line_num


def count_numbers(cells: list[str]) -> int:
    return sum(map(bool, map(NUMBER.fullmatch, cells)))


def spread_pixels(lines: list[str], separator: str) -> list[str]:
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
        for first, data, done in chunks:
            yield first, data.decode().split("\n")[:-1], done


def text_chunks(entry: Entry, encoding: str) -> Generator[tuple[int, bytes, float]]:
    """A line's number, whole lines from there in UTF-8, and the share of the file read so far."""
    first, size = 1, 0
    with entry.open() as file:
        text = io.TextIOWrapper(file, encoding)
        try:
            while block := text.read(BLOCK):
                block += (rest := text.readline(limits.LONGEST_LINE))
                limits.check(len(rest) + 1, limits.LONGEST_LINE, "characters in a line")
                data = block.removeprefix("\ufeff").encode(errors="replace")
                quotes = count_byte(data, '"') if b'"' in data else 0
                for _ in range(MOST_LINES_IN_A_CELL):
                    if quotes % 2:  # a quoted cell may hold line breaks
                        rest = text.readline(limits.LONGEST_LINE)
                        data += rest.encode(errors="replace")
                        quotes += rest.count('"')
                size += len(data)
                data += b"" if data.endswith(b"\n") else b"\n"
                following = first + count_byte(data, "\n")
                limits.check_unpacked(size, entry.size)
                limits.check(following, limits.MOST_IMAGES, "lines")
                yield first, data, min(size / entry.size, 1)
                first = following
        except UnicodeError:
            raise GlassnetError(
                f"{entry.name} is not {encoding.upper()} text. Save it as UTF-8, or choose its "
                "encoding (--encoding): cp932 for Japanese Excel, cp1252 for Western, or utf-16."
            ) from None


def count_byte(data: bytes, character: str) -> int:
    """Quicker than `bytes.count`, and other threads run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))
