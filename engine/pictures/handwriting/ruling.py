"""Rubbing out the lines of ruled and squared paper, and the frames of form boxes.

A rule is a path of ink that crosses the whole picture, tilted or bowed by no more than one pixel
in STRIP. Each pixel gets the darkness of the faintest point on the best such path through it.
"""

from functools import reduce
from operator import or_

import numpy as np
from scipy import ndimage

from ...nn.layer import Array
from .marks import Mark
from .paper import rim, spread

STRIP = 4
BORDER = 0.22
"""Pieces of a cell's grid lie within this share of the picture from its edges."""


def erase_rules(dark: Array, faintest: float) -> Array:
    """`faintest` is the least darkness that could be ink."""
    if rim(dark).max() < faintest / 2:
        return dark
    across, down = _rule_level(dark), _rule_level(dark.T).T
    level = np.maximum(across, down)
    if level.max() < faintest / 2:
        return dark
    # Ink is darker than the rule it crosses; so is the crossing of two rules, but less so.
    ruled = (level > faintest / 2) & (dark < 1.5 * level + np.minimum(across, down))
    rest = np.where(ruled, 0, dark)
    pen = rest.max()
    if pen < max(faintest, 0.3 * level.max()):
        one_stroke = ndimage.label(dark < level.max() / 2)[1] <= 2 and down.max() > across.max()
        return dark if one_stroke else np.zeros_like(dark)
    if _cropped_close(rest > pen / 2, level > 0.7 * pen):
        return dark
    for rule, axis in ((across, 0), (down, 1)):
        rest = np.maximum(rest, _bridges(rest, dark, rule > 0.3 * pen, axis))
    return rest


def without_grid(marks: list[Mark], shape: tuple[int, ...]) -> list[Mark]:
    """Drops what is left of the lines round a cell, which are too short or broken to be rules."""
    depths = {mark: _depths(mark, shape) for mark in marks}
    inner = [mark for mark in marks if depths[mark].min(axis=0).max() > BORDER]
    if not inner:
        return marks
    writing = max(inner, key=lambda mark: mark.area)
    tall = [mark for mark in inner if mark.size > 0.4 * writing.size]
    return [
        mark
        for mark in marks
        if mark in inner or not _is_grid(mark, depths[mark], reduce(or_, tall), shape)
    ]


def _depths(mark: Mark, shape: tuple[int, ...]) -> Array:
    """(4, pixels): how far its ink is from the top, left, bottom and right, in shorter sides."""
    points = np.argwhere(mark.mask) + np.array([mark.top + 0.5, mark.left + 0.5])
    return np.asarray(np.hstack([points, shape - points]).T / min(shape))


def _is_grid(mark: Mark, depths: Array, writing: Mark, shape: tuple[int, ...]) -> bool:
    """Whether it runs straight along the edges, and keeps to them rather than to the writing."""
    sides = depths.argmin(axis=0)
    for side in np.unique(sides):
        deep, along = depths[side, sides == side], depths[side - 1, sides == side]
        wander = np.ptp(np.quantile(deep, [0.03, 0.97])) - 1.5 * mark.pen / min(shape)
        if len(deep) > 0.15 * len(sides) and wander > 0.01 + 0.05 * np.ptp(along):
            return False
    ends = abs(np.subtract(mark.box, writing.box)[1::2]).max()
    if ends < 0.12 * writing.height and depths.min() > 0.3 * BORDER:
        return False  # a 1, level with the digit beside it
    gap, margin = max(mark.gaps(writing)), depths.min() * min(shape)
    # The loose top of a 5 and the foot of a 1 are close to their digit, and no longer than it.
    apart = gap > min(0.6 * margin + 0.05 * writing.size, 0.16 * writing.size)
    return bool(apart or mark.size > 1.05 * writing.size)


def _rule_level(dark: Array) -> Array:
    """For rules that run from left to right. One end may leave by the top or the bottom."""
    height, width = dark.shape
    padded = np.pad(dark.T, ((0, -width % STRIP), (0, 0)))
    strips = padded.reshape(-1, STRIP, height).max(axis=1)
    # Four sweeps at once: rightwards and leftwards, from the side only or from any edge.
    best = np.zeros((len(strips), 4, height + 2), np.float32)
    best[:, 2:, [0, -1]] = np.inf
    best[:, ::2, 1:-1], best[:, 1::2, 1:-1] = strips[:, None], strips[::-1, None]
    for x in range(1 + len(strips) // 25, len(strips)):
        before, here = best[x - 1], best[x, :, 1:-1]
        reach = np.maximum(np.maximum(before[:, :-2], before[:, 2:]), before[:, 1:-1])
        np.minimum(here, reach, out=here)
    right, left = best[:, ::2, 1:-1], best[::-1, 1::2, 1:-1]
    level = np.minimum(right, left[:, ::-1]).max(axis=1)
    return spread(level.repeat(STRIP, axis=0)[:width].T, 1)


def _cropped_close(rest: Array, dark_rules: Array) -> bool:
    """Whether the "rules" are really strokes of a drawing that fills its picture."""
    if not dark_rules.any():
        return False
    whole = ndimage.label(rest | dark_rules, np.ones((3, 3)))[0]
    rules = ndimage.label(dark_rules)[1]
    joined = np.isin(whole, whole[dark_rules]) & rest
    near_edge = rim(spread(joined, max(rest.shape) // 30 + 1)).any()
    thickness = [
        mask.sum() / max(np.sum(mask & ~spread(mask, 1, np.minimum)), 1)
        for mask in (dark_rules, rest)
    ]
    return bool(near_edge and rules <= 3 and thickness[0] > 0.7 * thickness[1])


def _bridges(rest: Array, dark: Array, rule: Array, axis: int) -> Array:
    """The parts of a rule that have ink on both sides, where a stroke ran across it."""
    if not rule.any():
        return np.zeros_like(rest)
    crossings = np.count_nonzero(np.diff(rule, axis=axis, prepend=False)) / 2
    size = [1, 1]
    size[axis] = 2 * int(rule.sum() / max(crossings, 1)) + 3
    return np.asarray(np.minimum(ndimage.grey_closing(rest, size, mode="constant"), dark) * rule)
