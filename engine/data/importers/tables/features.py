"""Telling a table of features, such as petals' lengths, from a table of pixels."""

import re
from collections import Counter
from math import isqrt

import numpy as np

from ....errors import GlassnetError
from ....nn.layer import Array
from ....pictures.open import SUFFIXES
from ..choices import Choice, ChoiceError
from ..collector import Options, square_shape
from ..entries import Entry, suffix
from .layout import NoRowsError, find_layout
from .lines import NUMBER, Table, count_numbers
from .pixel_layout import NotPixelsError, find_pixel_layout
from .values import LARGEST

FEWEST_PIXELS, MOST_NAMED = 25, 196
"""Fewer columns seldom make a picture, and nobody names more than these by hand."""
FEWEST_TO_ASK = 16


def holds_features(entry: Entry, options: Options) -> bool:
    """Asks, if it could be either."""
    if options.table:
        return options.table == "features"
    try:
        table = find_pixel_layout(entry, options.encoding)
    except GlassnetError:
        return _is_other_table(entry, options.encoding)
    cells = [list(filter(str.strip, column)) for column in zip(*table.sample, strict=True)]
    numeric = [c for c, own in enumerate(cells) if 2 * count_numbers(own) > len(own)]
    if _evidence(table, numeric):
        return True
    if _named_as_pixels(table, numeric):
        return False
    _, stem, alike = _names(table, numeric)
    wide_and_nameless = len(numeric) >= MOST_NAMED and stem == "#"
    counts = (len(numeric), len(numeric) - 1, len(numeric) - 2, alike * (alike >= FEWEST_TO_ASK))
    if not (shape := next(filter(None, map(square_shape, counts)), None)):
        return not wide_and_nameless
    asked_for_pictures = (options.size, options.colour, options.preparation) != (None, None, None)
    if wide_and_nameless or asked_for_pictures or _like_pictures(table, numeric, shape):
        return False
    choices = {
        "features": Choice("features", "each column measures something of its own"),
        "pixels": Choice("pixels", f"each row is a picture of {shape[1]}×{shape[0]}"),
    }
    raise ChoiceError(f"{entry.name} could hold features or pixels.", "table", choices)


def refuse_features(table: Table, numeric: list[int]) -> None:
    if evidence := _evidence(table, numeric):
        raise NotPixelsError(
            f"{table.entry.name} is a table of features, not of pixels: {evidence}."
        )


def _is_other_table(entry: Entry, encoding: str) -> bool:
    """For a file with no rows of many numbers. One that lists picture files needs them too."""
    try:
        layout = find_layout(entry, encoding)
    except NoRowsError:
        return False
    lists_pictures = any(suffix(cell.strip()) in SUFFIXES for cell in layout.sample[-1])
    return not lists_pictures and sum("pix" in name for name in layout.names) < FEWEST_TO_ASK


def _names(table: Table, numeric: list[int]) -> tuple[list[str], str, int]:
    """The names of those columns, the commonest but for its digits, and how many share that."""
    names = [table.header[c] for c in numeric if table.header and table.header[c]]
    stems = Counter(re.sub(r"\d+", "#", name.lower()) for name in names)
    return names, *(stems.most_common(1)[0] if stems else ("#", 0))


def _named_as_pixels(table: Table, numeric: list[int]) -> bool:
    names, stem, alike = _names(table, numeric)
    return bool(re.match(r"pix|px|#x#", stem)) and 2 * alike > len(names)


def _values(table: Table, columns: list[int]) -> Array:
    """Of the first rows, with NaN for what is no number."""
    cells = ((row[c].replace(",", ".") for c in columns) for row in table.sample)
    values = np.array([[float(c) if NUMBER.fullmatch(c) else np.nan for c in row] for row in cells])
    return np.asarray(values.clip(-LARGEST, LARGEST))


def _evidence(table: Table, numeric: list[int]) -> str | None:
    """Pixels are many, are named alike, and share one scale."""
    if _named_as_pixels(table, numeric):
        return None
    names, stem, alike = _names(table, numeric)
    if re.match(r"feat|attr", stem) or 2 * alike < len(names) < MOST_NAMED:
        return "its columns are " + ", ".join(f'"{name[:30]}"' for name in names[:3]) + " and so on"
    if len(numeric) < FEWEST_TO_ASK:
        return f"it has only {len(numeric)} columns of numbers"
    values = _values(table, numeric[2:-1])  # an index or a label may be at either end
    if ((values < -1.001) | (values > 255)).mean() > 0.01:
        return "its values are not those of pixels"
    fractions = values[:, (values % 1 > 0).mean(axis=0) > 0.9]
    scales = np.nanmedian(abs(fractions), axis=0)
    if len(numeric) < MOST_NAMED and len(scales) and scales.max() > max(1, 100 * scales.min()):
        return "its columns are on quite different scales"
    return None


def _like_pictures(table: Table, numeric: list[int], shape: tuple[int, int, int]) -> bool:
    """Whether they are nameless grey levels, or each is like the one that would lie below it."""
    values = np.nan_to_num(_values(table, numeric[2:-1]))
    levels = values * 255 if values.max() <= 1 else values
    grey = abs(levels - levels.round()).max() < 0.01 and levels.max() > 250
    if grey and len(numeric) >= FEWEST_PIXELS and _names(table, numeric)[1] == "#":
        return True
    below = shape[1] * shape[2]
    aslant = below + shape[2] * max(2, isqrt(shape[1]) + 1)
    near, far = (abs(values[:, n:] - values[:, :-n]).mean() for n in (below, aslant))
    return bool(near < 0.75 * far)
