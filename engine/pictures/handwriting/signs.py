"""Telling the points, commas and minus sign of a number by their shape and place.

Lengths are in digit heights, and a level runs from 0 at the digits' top to 1 on their line.
"""

from dataclasses import dataclass

import numpy as np

from .marks import Mark


@dataclass(frozen=True)
class Sign:
    character: str
    mark: Mark
    doubt: str = ""
    """Why it might be something else, as a sentence."""
    slight: bool = False
    """Whether it is so small or faint that it only counts for want of a better one."""


def read_sign(mark: Mark, digits: list[Mark], height: float) -> Sign | None:
    """`digits` are the marks of the row that are too tall to be signs."""
    if mark.height > 0.7 * height or mark.width > 1.3 * height:
        return None
    before = [digit for digit in digits if digit.middle < mark.middle]
    after = [digit for digit in digits if digit.middle >= mark.middle]
    if not after:
        return None
    beside = [min(after, key=lambda digit: digit.middle)]
    beside += [max(before, key=lambda digit: digit.middle)] if before else []
    top, bottom = np.mean([(digit.top, digit.box[3]) for digit in beside], axis=0)
    first, last = (np.array([mark.top, mark.box[3]]) - top) / (bottom - top)
    level, gap = (first + last) / 2, min(mark.gaps(digit)[0] for digit in beside) / height
    distance = min(map(mark.distance, beside)) / height if gap < 0.15 else gap
    within = gap * height < -0.5 * mark.width
    if gap > 1.5 or (within and distance < 0.07):
        return None
    flat = mark.elongation > 1.5 and mark.width > max(1.4 * mark.height, 0.2 * height)
    if flat and not before and 0.08 < level < 0.85 and not within:
        sign = Sign("-", mark)
    elif mark.width > (0.33 if flat else 0.5) * height or first > 1.3:
        return None
    elif level > 0.66 and first > 0.45:
        sign = _point_or_comma(mark, height, last - 1)
    elif level > 0.35 and before and not (flat or within) and mark.size < 0.3 * height:
        sign = Sign(".", mark, "A raised dot was read as a decimal point.")
    else:
        return None
    pen, strength = np.median([(digit.pen, digit.strength) for digit in digits], axis=0)
    if mark.area < 0.4 * pen**2 or mark.strength < 0.55 * strength:
        if level < 0.66 or not before:  # dust is likelier than a sign so slight and so placed
            return None
        return Sign(sign.character, mark, f'The "{sign.character}" may be a speck.', slight=True)
    if within and distance < 0.12:
        return Sign(sign.character, mark, f'The "{sign.character}" may be part of a digit.')
    return sign


def _point_or_comma(mark: Mark, height: float, descent: float) -> Sign:
    """A comma is long, narrow, and hangs below the line."""
    shape = min((mark.elongation - 1.5) / 0.3, (mark.height / height - 0.2) / 0.05)
    comma = shape + np.clip((descent - 0.08) / 0.1, -0.7, 0.7)
    doubt = "It is hard to tell whether that is a point or a comma." if abs(comma) < 0.5 else ""
    return Sign("," if comma > 0 else ".", mark, doubt)
