"""Finding how a table of features is laid out: its separator, its header, and its first row."""

from collections import Counter

from ....errors import GlassnetError
from ...names import heading_key
from .. import limits
from ..entries import Entry
from .lines import Row, Table, first_lines, numbers_its_columns, try_separator
from .values import is_gap, is_number

SAMPLE_LINES = 200


class NoRowsError(GlassnetError):
    """The file holds no table."""


def find_layout(entry: Entry, encoding: str, expected: frozenset[str] = frozenset()) -> Table:
    """`expected` has the `heading_key` of names that mark a line as the header."""
    lines = first_lines(entry, encoding, SAMPLE_LINES)
    tried = {mark: try_separator(lines, mark) for mark in "\t;|,"}
    separator = max(tried, key=lambda mark: _usual_width(tried[mark])[1])
    if 2 * _usual_width(tried[separator])[1] < len(tried[separator]) and len(expected) != 1:
        tried[separator := " "] = try_separator(lines, " ")
    rows = tried[separator]
    width = max(_usual_width(rows)[0], 1)
    header, first = (expected and _named_header(rows, expected)) or _find_header(rows, width)
    if not rows[first:] or (width < 2 and len(expected) != 1):
        raise NoRowsError(f"{entry.name} has no rows of values, or only one column.")
    names = [] if header is None else rows[header][1]
    body = [cells for _, cells in rows[first:]]
    if len(names) == width - 1 and _has_row_names(body, width):
        names = ["", *names]
    width = max(width, len(names))
    limits.check(width, limits.MOST_FEATURES, "columns")
    names, *body = ((cells + [""] * width)[:width] for cells in (names, *body))
    titles = [line for place, (line, _) in enumerate(rows[:first]) if place != header]
    names = [] if header is None else names
    return Table(entry, encoding, separator, names, body, rows[first][0], titles)


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _named_header(rows: list[Row], expected: frozenset[str]) -> tuple[int, int] | None:
    found = [len(expected & set(map(heading_key, cells))) for _, cells in rows]
    if 2 * max(found, default=0) <= len(expected):
        return None
    header = found.index(max(found))
    return header, _below(rows, header, _numeric_columns(rows[header + 1 :]))


def _find_header(rows: list[Row], width: int) -> tuple[int | None, int]:
    """The places in `rows` of the header, if there is one, and of the first row of values."""
    numeric = _numeric_columns(rows)
    full = [n for n, (_, cells) in enumerate(rows) if 2 * len(_filled(cells)) > width]
    first = next((n for n in full if not _is_worded(rows[n][1], numeric)), len(rows))
    if above := [n for n in full if n < first]:
        # Of a header, a row of groups and a row of units, the header has the most different names.
        header = max(above, key=lambda n: len(set(_filled(rows[n][1]))))
        return header, _below(rows, header, numeric)
    if not full:
        return None, 0
    if not numeric:  # nothing tells a title from the header but its width
        first = next(n for n in full if len(rows[n][1]) >= width or n == full[-1])
    cells, rest = rows[first][1], [cells for _, cells in rows[first + 1 :]]
    columns = [[row[c] for row in rest if c < len(row)] for c in range(len(cells))]
    repeating = [c for c, own in enumerate(columns) if 2 * len(set(own)) <= len(own)]
    fresh = [cells[c] not in columns[c] for c in repeating if c not in numeric]
    is_header = numbers_its_columns(cells) or _names_years(cells, numeric) or (fresh and all(fresh))
    return (first, first + 1) if is_header else (None, first)


def _names_years(cells: list[str], numeric: list[int]) -> bool:
    """As in 2019, 2020, label: rising whole numbers, and a word where the rows have numbers."""
    own = [cells[c].strip() for c in sorted(numeric) if c < len(cells) and not is_gap(cells[c])]
    years = [int(cell) for cell in own if cell.isdecimal() and len(cell) < 10]
    return len(years) == sum(map(is_number, own)) < len(own) and years == sorted(set(years))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _numeric_columns(rows: list[Row]) -> list[int]:
    votes: Counter[int] = Counter()
    for _, cells in rows[len(rows) // 2 :][:40]:
        votes.update({c: 2 * is_number(cell) - 1 for c, cell in enumerate(cells) if cell.strip()})
    return [column for column, vote in votes.items() if vote > 0]


def _is_worded(cells: list[str], numeric: list[int]) -> bool:
    """Whether it has words where the rows have numbers."""
    own = [cells[c] for c in numeric if c < len(cells) and not is_gap(cells[c])]
    return 2 * sum(map(is_number, own)) <= len(own) and bool(own)


def _below(rows: list[Row], header: int, numeric: list[int]) -> int:
    """The first row after the header and any row of units."""
    after = header + 1
    if len(numeric) < 2 or not rows[after + 1 :]:
        return after
    cells = rows[after][1]
    unitless = {cell.strip() for cell in _filled(cells)} <= {"-", "–", "—"}
    return after + (unitless or (_is_worded(cells, numeric) and not any(map(is_number, cells))))


def _has_row_names(body: list[list[str]], width: int) -> bool:
    """R writes each row's name first, and gives that column no heading."""
    ends_filled = any(len(cells) == width and cells[-1].strip() for cells in body)
    return ends_filled and len({cells[0] for cells in body}) == len(body)
