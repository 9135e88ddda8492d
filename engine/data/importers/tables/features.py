"""Telling a table of features, such as petals' lengths, from a table of pixels."""

import re
from collections import Counter

from .lines import NUMBER, NotPixelsError, Table

FEWEST_PIXELS, MOST_NAMED = 25, 196
"""Fewer columns make no picture worth the name, and nobody names more than these by hand."""


class FeaturesError(NotPixelsError):
    """Each column of the table measures something else."""


def refuse_features(table: Table, numeric: list[int]) -> None:
    if evidence := _evidence(table, numeric):
        raise FeaturesError(
            f"{table.entry.name} is a table of features, not of pixels: {evidence}. "
            "Only pictures can be imported."
        )


def _evidence(table: Table, numeric: list[int]) -> str | None:
    """Pixels are many, are named alike, and share one scale."""
    names = [table.header[c] for c in numeric if table.header and table.header[c]]
    stems = Counter(re.sub(r"\d+", "#", name.lower()) for name in names)
    stem, alike = stems.most_common(1)[0] if stems else ("#", 0)
    if re.match(r"pix|px|#x#", stem) and 2 * alike > len(names):
        return None
    if re.match(r"feat|attr", stem) or 2 * alike < len(names) < MOST_NAMED:
        return "its columns are " + ", ".join(f'"{name[:30]}"' for name in names[:3]) + " and so on"
    if len(numeric) < FEWEST_PIXELS:
        return f"it has only {len(numeric)} columns of numbers"
    columns = [
        [float(row[c].replace(",", ".")) for row in table.sample if NUMBER.fullmatch(row[c])]
        for c in numeric[2:-1]  # an index or a label may be at either end
    ]
    fractions = [own for own in columns if own and sum(v % 1 > 0 for v in own) > 0.9 * len(own)]
    scales = sorted(sorted(map(abs, own))[len(own) // 2] for own in fractions)
    if len(numeric) < MOST_NAMED and scales and scales[-1] > max(1, 100 * scales[0]):
        return "its columns are on quite different scales"
    return None
