"""Cutting a written number into its digits and signs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np

from ...errors import GlassnetError
from .ink import Page
from .marks import Mark
from .signs import Sign, read_sign

MOST_DIGITS = 100
LEFT_OUT = "A mark beside it was left out."
Judge = Callable[[Mark], float]
"""How sure a model is of its best guess for a mark, 0..1."""


@dataclass(frozen=True)
class Row:
    digits: list[Mark]
    """From left to right."""
    signs: list[Sign]
    doubt: str = ""
    """Why it may have been cut wrongly, as a sentence."""

    def text(self, labels: list[str]) -> str:
        """The digits, read as `labels`, with the signs in their places."""
        parts = [(digit.middle, label) for digit, label in zip(self.digits, labels, strict=True)]
        parts += [(sign.mark.middle, sign.character) for sign in self.signs]
        return "".join(text for _, text in sorted(parts, key=lambda part: part[0]))


def find_digits(page: Page, judge: Judge) -> Row:
    """Shape decides where it can. For pieces that touch or nearly do, `judge` does."""
    if not page.marks:
        return Row([], [])
    main = page.marks[0]
    marks = [
        mark
        for mark in page.without_specks()
        if page.plain or (mark.pen < 2.2 * main.pen + 1 and mark.strength > 0.4 * main.strength)
    ]
    row = _main_row(marks, page)
    if len(row) > MOST_DIGITS:
        raise GlassnetError(f"A number can have at most {MOST_DIGITS} digits.")
    signs = _signs(row, page)
    row, marks = ([m for m in some if all(m is not s.mark for s in signs)] for some in (row, marks))
    height = float(np.median([mark.height for mark in row]))
    digits = _join_stacked(row)
    loose = [mark for mark in marks if mark not in row and not _attach(mark, digits, height)]
    left_out = []
    for mark in _gather(loose, 0.12 * height):
        if _is_broken_digit(mark, row, page, height):
            digits.append(mark)
        elif page.pad or (page.margin(mark) > 1 and min(max(m.gaps(mark)) for m in row) < height):
            left_out.append(mark)
    digits = _join_neighbours(_join_stacked(digits), height, judge)
    parts = [part for mark in digits for part in _split(mark, height, judge)]
    doubts = [sign.doubt for sign in signs if sign.doubt]
    plain = [m for m in left_out if m.strength > 0.7 * main.strength and m.area > 0.6 * main.pen**2]
    if left_out if page.pad else plain:
        doubts.insert(0, LEFT_OUT)
    if len(parts) > len(digits):
        doubts.append("Digits that touch had to be cut apart.")
    return Row(parts, signs, next(iter(doubts), ""))


def _signs(row: list[Mark], page: Page) -> list[Sign]:
    """A dot is often fainter than a stroke, so marks too slight for a digit are looked at too."""
    height = float(np.quantile([mark.height for mark in row], 0.7))
    tall = [mark for mark in row if mark.height > 0.7 * height]
    least = 0 if page.pad else 0.2 * tall[0].pen ** 2
    marks = [mark for mark in page.marks if mark.area > least]
    digits = [mark for mark in row if not read_sign(mark, tall, height)]
    signs = [read_sign(mark, digits, height) for mark in marks if mark not in digits]
    found = [sign for sign in signs if sign]
    has_point = any(sign.character != "-" and not sign.slight for sign in found)
    return [sign for sign in found if not (sign.slight and has_point)]


def _main_row(marks: list[Mark], page: Page) -> list[Mark]:
    """The most promising mark, and all that follow on from it at a digit's height."""
    first = max(marks, key=lambda mark: page.promise(mark) * min(1, 2 * mark.height / mark.width))
    tall = [
        mark
        for mark in marks
        if 0.35 * first.height < mark.height < 2.5 * first.height
        and (page.plain or mark.strength > 0.45 * first.strength)
        and (page.margin(mark) > 1 or mark.strength > 0.75 * first.strength)
    ]
    row = [first]
    for last in row:
        row += [
            mark
            for mark in tall
            if mark not in row
            and mark.gaps(last)[1] < -0.25 * min(mark.height, last.height)
            and (page.plain or mark.gaps(last)[0] < 4 * first.height)
        ]
    height = np.quantile([mark.height for mark in row], 0.7)
    return [mark for mark in row if mark.height > 0.42 * height]


def _join_stacked(marks: list[Mark]) -> list[Mark]:
    """In reading order. Pieces above one another, or inside one another, are one digit."""
    joined: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: mark.middle):
        if joined and _stacked(joined[-1], mark):
            joined[-1] |= mark
        else:
            joined.append(mark)
    return joined


def _stacked(a: Mark, b: Mark) -> bool:
    across, down = a.gaps(b)
    side_by_side = -down > 0.65 * max(a.height, b.height)
    return -across > (0.9 if side_by_side else 0.5) * min(a.width, b.width)


def _attach(mark: Mark, digits: list[Mark], height: float) -> bool:
    """Adds a loose piece, such as the top of a 5, to the digit that it nearly touches."""
    near = [i for i, digit in enumerate(digits) if max(digit.gaps(mark)) < 0.3 * height]
    if not near or mark.size > 1.5 * height:
        return False
    distance, index = min((digits[i].distance(mark), i) for i in near)
    digit = digits[index]
    high = mark.box[3] < digit.top + 0.45 * digit.height
    if high and mark.width > 0.2 * height:  # a 5's top starts at the 5, and may reach the next
        starts = [i for i in near if digits[i].left <= mark.left + 0.1 * height]
        index, distance = (starts[-1], 0) if starts else (index, distance)
    if distance > (0.3 if digit.gaps(mark)[0] < 0 else 0.08) * height:
        return False
    digits[index] |= mark
    return True


def _gather(marks: list[Mark], reach: float) -> list[Mark]:
    groups: list[Mark] = []
    for mark in marks:
        near = [group for group in groups if max(group.gaps(mark)) < reach]
        groups = [*(group for group in groups if group not in near), reduce(or_, near, mark)]
    return groups


def _is_broken_digit(pieces: Mark, row: list[Mark], page: Page, height: float) -> bool:
    beside = any(m.gaps(pieces)[1] < -0.6 * height and m.gaps(pieces)[0] < height for m in row)
    inked = pieces.area > 0.3 * np.median([mark.area for mark in row])
    return bool(beside and inked and pieces.size < 1.5 * height and page.margin(pieces) > 1)


def _join_neighbours(marks: list[Mark], height: float, judge: Judge) -> list[Mark]:
    """Close pieces that read better together, such as the two strokes of an open 4."""
    joined = marks[:1]
    for mark in marks[1:]:
        last, both = joined[-1], joined[-1] | mark
        gap = last.gaps(mark)[0] / height
        short = min(last.height, mark.height) < 0.72 * both.height
        tight = gap < 0.04 and both.width < 0.85 * both.height
        doubt = 0.7 if short else 0.97 if tight else 1.5
        close = gap < 0.15 and both.width < 1.15 * both.height
        if close and judge(both) > doubt * judge(last) * judge(mark):
            joined[-1] = both
        else:
            joined.append(mark)
    return joined


def _split(mark: Mark, height: float, judge: Judge) -> list[Mark]:
    """Cuts digits that touch, along the upright or slanted lines that read best."""
    aspect = mark.width / max(mark.height, height)
    if not 0.7 < aspect < 6 or mark.height < 8:
        return [mark]
    whole = judge(mark) * min(1, (1.25 / aspect) ** 4)
    if whole > 0.9:
        return [mark]
    rows, columns = np.nonzero(mark.mask)
    best, best_score = [mark], 1.3 * whole + 0.15
    for slant in (0, 0.25):
        along = np.round(columns + slant * rows).astype(int)
        along -= along.min()
        ink = np.bincount(along)
        margin = max(1, mark.height // 7)
        places = np.arange(margin, min(len(ink) - margin, 1.3 * mark.height), dtype=int)
        for stretch in np.array_split(places, min(7, max(len(places), 1))):
            if not len(stretch):
                continue
            first = along < stretch[ink[stretch].argmin()]
            parts = [mark.with_ink(rows[side], columns[side]) for side in (first, ~first)]
            if min(part.height for part in parts) < 0.55 * mark.height:
                continue
            widths = [part.width / part.height for part in parts]
            score = judge(parts[0]) * min(1, 0.8 / widths[0])
            # A rest that is still wide will be cut again, so cannot be judged yet.
            score *= 0.7 if widths[1] > 1.3 else judge(parts[1]) * min(1, 0.8 / widths[1])
            score *= 1 - 0.3 * ink[stretch].min() / mark.height
            if score > best_score:
                best, best_score = parts, score
    return best if len(best) == 1 else [best[0], *_split(best[1], height, judge)]
