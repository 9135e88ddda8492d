"""Which of a table's columns are pixels, and which is the label. If in doubt, it asks."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import prod

from ....errors import GlassnetError
from ...names import label_name, tidy
from ..choices import Choice, ChoiceError, preview
from ..collector import square_shape
from ..parts import is_part
from .features import refuse_features
from .lines import INDEX_NAMES, LABEL_NAMES, NUMBER, Table, count_numbers
from .pixel_layout import NotPixelsError

HOW = "Choose the label column (--label-column): its name, its number from 1, first or last."
FEW_ROWS = 10
"""In so short a table, labels that never repeat are no surprise."""
SIGNS = 4
"""How many `_signs_of_labels` there are."""


@dataclass(frozen=True)
class Columns:
    pixels: list[int]
    """In the picture's order."""
    label: int | None
    shape: tuple[int, ...] | None
    """None for a square picture."""
    part: int | None = None
    """The column that says which part a row is of."""


def find_columns(table: Table, asked: str | None, known: tuple[int, ...] | None) -> Columns:
    """`known` is the shape that a model expects, which need not be square."""
    names = [name.casefold() for name in table.header]
    cells = [
        [cell for cell in column if cell.strip()] for column in zip(*table.sample, strict=True)
    ]
    used = [c for c, column in enumerate(cells) if column or (names and names[c])]
    numeric = [c for c in used if 2 * count_numbers(cells[c]) > len(cells[c])]
    if known and not 0 <= len(numeric) - prod(known) <= 2:
        refuse_features(table, numeric)
    label = _asked_for(table, asked, names, used) if asked else _named_label(table, names)
    worded = sorted(set(used) - {label, *numeric})
    part = next((c for c in worded if cells[c] and _names_parts(table, c)), None)
    used = [c for c in used if c not in (label, part)]
    pixels, shape = _numbered(names, used)
    if not shape and not _fits(len(pixels), known):
        indexes = [c for c in used[:3] if names and names[c] in INDEX_NAMES]
        pixels = [c for c in numeric if c not in indexes and c != label]
        if asked and len(pixels) > 2 and label in range(pixels[1], pixels[-1]):
            raise GlassnetError(f"{table.entry.name}: column {asked} is among the pixels. {HOW}")
        texts = [c for c in used if c not in numeric and cells[c] and not _is_index(table, c)]
        pixels, label = _trim(table, pixels, label, label is not None or bool(texts), known)
    if label is None:
        label = _spare_label(table, [c for c in sorted(set(used) - set(pixels)) if cells[c]], names)
    expected = known if known and prod(known) == len(pixels) else None
    return Columns(pixels, label, shape or (None if square_shape(len(pixels)) else expected), part)


def title(table: Table, column: int) -> str:
    name = table.header[column][:40] if table.header else ""
    return f'column "{name}"' if name else f"column {column + 1}"


def _names_parts(table: Table, column: int) -> bool:
    """A table sorted by class may begin with trains, so the whole column has to agree."""
    return is_part(table.sample[0][column]) and all(map(is_part, _tally(table, column)))


def _fits(count: int, known: tuple[int, ...] | None) -> bool:
    return bool(square_shape(count)) or (known is not None and count == prod(known))


def _asked_for(table: Table, asked: str, names: list[str], used: list[int]) -> int:
    wanted = tidy(asked).casefold()
    if wanted in names:
        return names.index(wanted)
    numbered = {str(column + 1): column for column in used}
    ends = {"first": used[0], "0": used[0], "last": used[-1], "-1": used[-1]}
    if wanted not in numbered | ends:
        raise GlassnetError(f'{table.entry.name} has no column "{asked}". {HOW}')
    return (numbered | ends)[wanted]


def _named_label(table: Table, names: list[str]) -> int | None:
    found = [c for c, name in enumerate(names) if name == "label"]
    found = found or [c for c, name in enumerate(names) if name in LABEL_NAMES]
    if len(found) > 1:
        raise _which(table, found)
    return found[0] if found else None


def _spare_label(table: Table, spare: list[int], names: list[str]) -> int | None:
    """Of the columns that are not pixels, the one that is no index either."""
    indexes = [c for c in spare if names and names[c] in INDEX_NAMES]
    spare = [c for c in spare if c not in indexes]
    if len(spare) > 1 or len(table.sample) > FEW_ROWS:
        spare = [c for c in spare if not _is_index(table, c)]
    # With no other, labels may have been saved as the index.
    spare = spare or [c for c in indexes if len(_signs_of_labels(_tally(table, c))) == SIGNS]
    if len(spare) > 1:
        raise _which(table, spare)
    return spare[0] if spare else None


def _numbered(names: list[str], used: list[int]) -> tuple[list[int], tuple[int, ...] | None]:
    """The columns named alike, pixel0, pixel1… or 1x1, 1x2…, and the shape if the names give it."""
    families: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for c in used if names else []:
        numbers = [int(digits) for digits in re.findall(r"\d{1,9}", names[c])]
        families[re.sub(r"\d+", "#", names[c])][c] = numbers
    stem, family = max(families.items(), key=lambda item: len(item[1]), default=("", {}))
    if "#" not in stem or 2 * len(family) <= len(used):
        return [], None
    if stem.count("#") > 1 and stem != "#x#":
        return list(family), None
    sides = tuple(len(set(axis)) for axis in zip(*family.values(), strict=False))
    whole = len(sides) == 2 and prod(sides) == len(family) and min(sides) > 1
    return sorted(family, key=family.__getitem__), (*sides, 1) if whole else None


def _is_index(table: Table, column: int) -> bool:
    """Row numbers or file names: nothing comes twice."""
    if len({row[column] for row in table.sample}) < len(table.sample):
        return False
    return max(_tally(table, column).values(), default=1) == 1


def _trim(
    table: Table,
    columns: list[int],
    label: int | None,
    labelled: bool,
    known: tuple[int, ...] | None,
) -> tuple[list[int], int | None]:
    """Takes a saved index and a label off the ends of the numeric columns, to leave a picture."""
    extra = next((n for n in range(3 - labelled) if _fits(len(columns) - n, known)), None)
    first = [row[columns[0]].strip() for row in table.sample] if columns else []
    indexed = extra == 2 - labelled
    if extra is None or (indexed and not _is_index(table, columns[0])):
        raise NotPixelsError(
            f"{table.entry.name} has {len(columns):,} columns of numbers"
            f"{' besides its label' * labelled}, which make no square picture: 28×28 needs 784."
            + " If they are not pixels, import it as features (--table features)."
            * (not known)
        )
    counting = [[str(start + row) for row in range(len(first))] for start in (0, 1)]
    if indexed or (
        extra and len(first) > FEW_ROWS and first in counting and _is_index(table, columns[0])
    ):
        columns, extra = columns[1:], extra - 1
    if extra:
        label = _label_end(table, columns[0], columns[-1])
    return [c for c in columns if c != label], label


def _tally(table: Table, column: int) -> Counter[str]:
    """A column's values over the whole table, which may be sorted by class."""
    mark, width = table.separator, len(table.sample[0])
    written: Counter[str] = Counter()
    for _, lines, _ in table.blocks():
        rows = (line for line in lines if line.count(mark) == width - 1)
        if 2 * column < width:  # splitting off no more cells than need be
            written.update(row.split(mark, column + 1)[column] for row in rows)
        else:
            written.update(row.rsplit(mark, width - column)[column - width] for row in rows)
    tally: Counter[str] = Counter()
    for text, count in written.items():
        if name := label_name(text.strip(' "')):
            tally[name] += count
    return tally


def _label_end(table: Table, first: int, last: int) -> int:
    """The end that is like labels in every way that the other is, and in more."""
    left, right = (_signs_of_labels(_tally(table, column)) for column in (first, last))
    if (left > right or right > left) and len(left | right) >= SIGNS - 1:
        return first if left > right else last
    raise _which(table, [first, last])


def _which(table: Table, columns: list[int]) -> ChoiceError:
    titles = " or ".join(title(table, column) for column in columns[:5])
    choices = {
        (table.header and table.header[c]) or str(c + 1): Choice(
            title(table, c), preview(_tally(table, c).elements())
        )
        for c in columns[:5]
    }
    return ChoiceError(f"{table.entry.name}: the label could be {titles}.", "label_column", choices)


def _signs_of_labels(tally: Counter[str]) -> set[str]:
    numbers = [float(text.replace(",", ".")) for text in tally if NUMBER.fullmatch(text)]
    if len(tally) < 2 or not all(number.is_integer() for number in numbers):
        return set()
    signs = {
        "no gaps": max(numbers, default=0) - min(numbers, default=0) < max(2 * len(tally), 10),
        "unlike grey levels": len(tally) <= 100 or max(numbers, default=256) > 255,
        "repeats": 2 * len(tally) <= tally.total(),
        "not mostly background": max(tally["0"], tally["255"]) < 0.75 * tally.total(),
    }
    return {sign for sign, shown in signs.items() if shown}
