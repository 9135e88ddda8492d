"""Rubbing out the lines of ruled and squared paper, and the frames of form boxes.

A rule is a path of ink that crosses the whole picture, tilted or bowed by no more than one pixel
in STRIP. Each pixel gets the darkness of the faintest point on the best such path through it.
"""

import numpy as np
from scipy import ndimage

from ...nn.layer import Array
from .paper import rim, spread

STRIP = 4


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
