"""Reading a column's cells as numbers or as categories, however a spreadsheet wrote them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....nn.layer import Array
from ...names import LONGEST_NAME, MISSING, gist, natural, tidy, usual_spellings

if TYPE_CHECKING:
    import pandas as pd

GAPS = {"na", "n/a", "n.a.", "nan", "null", "\\n", "?", "-", "--", "–", "—", ".", "..", "(blank)"}
USUAL_GAPS = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"}
GAPS_AMONG_NUMBERS = {"none", "nil", "missing", "unknown", "nd", "n.d."}
LARGEST = 1e30
"""Beyond this, float32 soon overflows."""
ORNAMENT = re.compile(r"[$€£¥₹%]|^'|(?<=\d)[ '’_](?=\d{3}(?!\d))")
OTHER_MARK = {".": ",", ",": "."}
PLAIN = r"-?[0-9]+(\.[0-9]+)?"
NUMBERS = {
    mark: re.compile(
        rf"[-+]?(([1-9]\d{{0,2}}(\{group}\d\d)*(\{group}\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)"
        r"([eE][-+]?\d+)?"
    )
    for mark, group in OTHER_MARK.items()
}
"""By decimal mark. The other mark may stand between thousands."""


class Numbers(NamedTuple):
    values: Array
    """float64, with NaN for a gap or a stray."""
    strays: Array
    """The positions of the cells that are neither numbers nor gaps."""
    guessed: str = ""
    """A cell such as 1,234, if nothing showed whether its mark is a decimal one."""


def is_gap(cell: str) -> bool:
    text = cell.strip()
    return text.lower() in GAPS or bool(MISSING.fullmatch(text))


def is_gap_among_numbers(cell: str) -> bool:
    return is_gap(cell) or cell.strip().lower() in GAPS_AMONG_NUMBERS


def is_number(cell: str) -> bool:
    bare = _bare(cell)
    return any(pattern.fullmatch(bare) for pattern in NUMBERS.values())


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells show to be the decimal one, if any does."""
    votes: Counter[str] = Counter()
    for cell in map(_bare, cells):
        fitting = [mark for mark, pattern in NUMBERS.items() if pattern.fullmatch(cell)]
        votes.update(fitting if len(fitting) == 1 else [])
    return max(votes, key=votes.__getitem__, default=None)


def are_plain(cells: Iterable[str], mark: str | None) -> bool:
    """Whether they are numbers with nothing but digits and that mark, apart from gaps."""
    pattern = re.compile(rf" *-?[0-9]+(\{mark or '.'}[0-9]+)?([eE][-+]?[0-9]+)? *")
    counts = Counter(cells)
    others = [cell for cell in counts if not pattern.fullmatch(cell)]
    return len(others) < len(counts) and all(map(is_gap, others))


def shared_unit(cells: list[str]) -> str:
    """The mm of 39.1 mm, if it follows each of many different numbers."""
    found = [re.fullmatch(r"(.*\d)\s*([^\d\s][^\d]{0,9}?)\s*", cell[:60]) for cell in cells]
    units = {match[2] if match and is_number(match[1]) else "" for match in found}
    return units.pop() if len(units) == 1 and len(set(cells)) > 5 else ""


def as_numbers(
    cells: "pd.Series", mark: str | None, separator: str, unit: str = "", typical: float = 0
) -> Numbers:
    """`mark` is the table's decimal mark. Where none is known, a `typical` value can settle it."""
    cells = cells.str.strip().str.removesuffix(unit).str.strip() if unit else cells
    some = [_bare(cell) for cell in sample_of(cells)]
    mark, guessed = decimal_mark(some) or mark, ""
    if not mark and (
        either := next((t for t in some if re.search("[.,]", t) and is_number(t)), "")
    ):
        mark = "," if separator == ";" and "," in either else "."
        if separator != "," or "," in either:
            guessed = either
            if typical:
                mark = min(NUMBERS, key=lambda own: abs(np.log(abs(_read(either, own) / typical))))
    plain = cells
    if mark == ",":
        plain = cells.str.replace(".", "?").str.replace(",", ".")
    try:  # plain numbers need no look at each cell
        values = _parsed(plain)
    except ValueError:
        values = _parsed(plain.where(plain.str.fullmatch(PLAIN)))
    if -LARGEST <= values.min() <= values.max() <= LARGEST:  # false for NaN
        return Numbers(values, np.empty(0, int), guessed)
    rest = np.flatnonzero(~(abs(values) <= LARGEST))
    codes, written = cells.iloc[rest].fillna("").factorize()
    texts, values = [_bare(cell) for cell in written.tolist()], values.copy()
    values[rest] = np.array([_read(text, mark or ".") for text in texts])[codes]
    filled = np.array([not is_gap_among_numbers(text) for text in texts])
    return Numbers(values, rest[filled[codes] & np.isnan(values[rest])], guessed)


def sample_of(cells: "pd.Series") -> list[str]:
    """Some of the cells that are not empty, from all through the column."""
    some: list[str] = cells.iloc[:: 1 + len(cells) // 200].dropna().tolist()
    return some or cells.dropna()[:200].tolist()


def as_categories(cells: "pd.Series", known: tuple[str, ...] = ()) -> "pd.Categorical":
    """Each under its commonest spelling, or else under the one that is `known` already."""
    import pandas as pd

    codes, written = cells.fillna("").factorize()
    names = [tidy(cell)[:LONGEST_NAME] for cell in written.tolist()]
    counts: Counter[str] = Counter()
    for name, count in zip(names, np.bincount(codes).tolist(), strict=True):
        counts[name] += count
    words = [name for name in counts if not is_gap(name)]
    if known:
        spelt = {gist(name).casefold(): name for name in known}
        usual = {name: spelt.get(gist(name).casefold(), name) for name in words}
        usual |= {name: name for name in known}
    else:
        if "NA" in counts and words and all(re.fullmatch("[A-Z]{2,4}", w) for w in words):
            words += ["NA"] * any(len(word) == 2 for word in words)  # as beside EU and SA
        if "-" in counts and "+" in counts:
            words.append("-")
        usual = usual_spellings({name: counts[name] for name in words})
    categories = sorted(set(usual.values()), key=natural)
    place = {name: number for number, name in enumerate(categories)}
    recoded = np.array([place[usual[name]] if name in usual else -1 for name in names])
    return pd.Categorical.from_codes(recoded[codes], pd.Index(categories, dtype=object))


@lru_cache(4096)
def _bare(cell: str) -> str:
    """Without currency, per cent, spaces between thousands, or an accountant's brackets."""
    text = ORNAMENT.sub("", unicodedata.normalize("NFKC", cell).replace("−", "-")).strip()
    return f"-{text[1:-1]}" if text[:1] + text[-1:] == "()" and text[1].isdigit() else text


def _parsed(cells: "pd.Series") -> Array:
    import pyarrow as pa

    return np.asarray(pa.array(cells).cast(pa.float64()))


def _read(text: str, mark: str) -> float:
    """By that decimal mark, or else by the other, if only that makes it a number."""
    for own in (mark, OTHER_MARK[mark]):
        if NUMBERS[own].fullmatch(text):
            number = float(text.replace(OTHER_MARK[own], "").replace(own, "."))
            return number if abs(number) <= LARGEST else np.nan
    return np.nan
