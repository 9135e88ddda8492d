"""Computer-drawn digits in styles that MNIST lacks, and marks that are no digit at all.

MNIST's writers were American, so it has few flagged 1s, crossed 7s or hooked 9s, and it has no
print. Here a style from pen_styles.toml is written by an unsteady hand, or set as type, and inked
in MNIST's form. Everything works on many drawings at once: paths are (drawings, points, 2) arrays
of x and y.
"""

import tomllib
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from ...nn.layer import Array
from ...nn.loss import NO_CLASS

SEED = 2718
SIDE, BOX = 28, 20
JUNK_SHARE, PRINTED_SHARE = 0.2, 0.16
STEP = 0.5
"""The distance between the points of a path, where a digit is 10 high."""
AT_ONCE = 256
Drawings = tuple[Array, Array]
"""Paths, and for each step between two points whether the pen is on the paper."""


def generated_digits(count: int) -> tuple[Array, Array]:
    """Images, (count, 28, 28, 1) bytes, and labels. The same count gives the same pictures."""
    rng, styles = np.random.default_rng(SEED), _styles()
    kinds: list[tuple[int, float, Callable[..., Drawings], object]] = [
        (digit, share / 10 / len(ways[str(digit)]), draw, style)
        for share, draw, ways in (
            (1 - JUNK_SHARE - PRINTED_SHARE, _write, styles),
            (PRINTED_SHARE, _set_in_type, styles["printed"]),
        )
        for digit in range(10)
        for style in ways[str(digit)]
    ]
    for share, draw, choices in (
        (0.11, _turned, styles["shapes"]),
        (0.24, _write, styles["signs"]),
        (0.3, _scribble, range(6, 26)),
        (0.08, _coil, range(2, 7)),
        (0.07, _dashes, (3, 4, 6, 10, 20, 40, 80, 160)),
        (0.2, _pair, range(120)),
    ):
        kinds += [(NO_CLASS, JUNK_SHARE * share / len(choices), draw, each) for each in choices]
    images, labels = np.empty((count, SIDE, SIDE, 1), np.uint8), np.empty(count, np.int32)
    ends = np.round(count * np.cumsum([0, *(kind[1] for kind in kinds)])).astype(int)
    places = rng.permutation(count)
    for (label, _, draw, choice), (first, last) in zip(kinds, pairwise(ends), strict=True):
        for start in range(first, last, AT_ONCE):
            rows = places[start : min(start + AT_ONCE, last)]
            ink = _print if draw is _set_in_type else _ink
            images[rows, ..., 0], labels[rows] = ink(*draw(choice, len(rows), rng), rng), label
    return images, labels


@cache
def _styles() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("pen_styles.toml").read_text("utf-8"))


def _curve(knots: Array) -> Array:
    """(points, knots): weights that give a smooth curve through knots this far along it."""
    at = np.linspace(0, knots[-1], int(knots[-1] / STEP) + 2)
    piece = np.searchsorted(knots, at).clip(1, len(knots) - 1) - 1
    length = np.diff(knots)[piece, None]
    t = (at - knots[piece])[:, None] / length
    place = np.eye(len(knots))
    slope = np.gradient(place, knots, axis=0)
    # A cubic Hermite spline, which matches the place and the slope at both ends of each piece.
    leaving = (1 - t) ** 2 * ((1 + 2 * t) * place[piece] + t * length * slope[piece])
    arriving = t**2 * ((3 - 2 * t) * place[piece + 1] + (t - 1) * length * slope[piece + 1])
    return np.asarray(leaving + arriving, np.float32)


@cache
def _parse(style: str) -> tuple[Array, Array, Array]:
    """A style's distinct points, the weights that turn them into its path, and the pen's state."""
    strokes = [np.array([p.split(",") for p in s.split()], np.float32) for s in style.split(";")]
    points = np.unique(np.concatenate(strokes), axis=0)
    curves = [
        _curve(np.hypot(*np.diff(stroke, axis=0, prepend=stroke[:1]).T).cumsum(dtype=float))
        @ (stroke[:, None] == points).all(axis=2)
        for stroke in strokes
    ]
    down = np.concatenate([np.arange(len(curve)) > 0 for curve in curves])[1:]
    return points - points.mean(axis=0), np.concatenate(curves), down


def _write(style: str, n: int, rng: Generator) -> Drawings:
    """The style with its points misplaced, then bent, stretched, slanted and tilted."""
    points, weights, down = _parse(style)
    haste = rng.uniform(0.1, 1.5, (n, 1, 1))
    points = points + 0.33 * haste * rng.standard_normal((n, *points.shape))
    x, y = points.transpose(2, 0, 1) / 5
    bends = np.stack([x * y, y * y, x * x, np.sin(3 * y)], axis=2)
    points += bends @ (haste * rng.normal(0, [[0.55], [0.55], [0.4], [0.25]], (n, 4, 2)))
    points[..., 0] *= rng.lognormal(0.02, 0.24, (n, 1))
    points[..., 0] -= points[..., 1] * rng.normal(0.06, 0.16, (n, 1))
    return weights @ _turn(points, rng.normal(0, 0.08, n)), down


def _set_in_type(style: str, n: int, rng: Generator) -> Drawings:
    """The style in faces from narrow to wide, a few of them italic."""
    points, weights, down = _parse(style)
    points = points + 0.13 * rng.standard_normal((n, *points.shape))
    points[..., 0] *= rng.lognormal(0.05, 0.2, (n, 1))
    points[..., 0] -= points[..., 1] * 0.2 * (rng.random((n, 1)) < 0.12)
    return weights @ _turn(points, rng.normal(0, 0.03, n)), down


def _turn(paths: Array, angle: Array) -> Array:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(paths @ np.stack([cos, sin, -sin, cos], 1).reshape(-1, 2, 2), np.float32)


def _turned(style: str, n: int, rng: Generator) -> Drawings:
    paths, down = _write(style, n, rng)
    return _turn(paths, rng.uniform(0, 2 * np.pi, n)), down


def _scribble(turns: int, n: int, rng: Generator) -> Drawings:
    """Through random points: wandering or leaping about, in curves or in straight lines."""
    points = rng.uniform(-1, 1, (n, turns, 2))
    points = np.where(rng.random((n, 1, 1)) < 0.45, points.cumsum(axis=1), points)
    zigzag = np.stack([np.linspace(-3, 3, turns), 3 * (-1) ** np.arange(turns)], axis=1)
    points += (rng.random((n, 1, 1)) < 0.2) * zigzag
    curved = _curve(8.0 * np.arange(turns))
    along = np.linspace(0, turns - 1, len(curved))[:, None]
    straight = (1 - abs(along - np.arange(turns))).clip(0)
    paths = np.where(rng.random((n, 1, 1)) < 0.6, curved @ points, straight @ points)
    return _turn(paths, rng.uniform(0, 2 * np.pi, n)), np.ones(len(curved) - 1)


def _coil(loops: int, n: int, rng: Generator) -> Drawings:
    """Spirals, which at their tightest are solid blots, and rows of loops."""
    t = np.linspace(0, 1, 60 * loops)
    angle = 2 * np.pi * t * (loops + rng.random((n, 1))) * rng.choice([-1, 1], (n, 1))
    spiral = rng.random((n, 1)) < 0.6
    radius = np.where(spiral, t, 1)
    x = radius * np.cos(angle) * rng.uniform(0.6, 1, (n, 1))
    x += ~spiral * t * rng.uniform(3, 7, (n, 1))
    paths = np.stack([x, radius * np.sin(angle)], axis=2)
    return _turn(paths, rng.uniform(0, 2 * np.pi, n)), np.ones(len(t) - 1)


def _dashes(count: int, n: int, rng: Generator) -> Drawings:
    """Scattered strokes: a few long ones, or so many short ones that they are noise."""
    along = np.linspace(-1, 1, max(3, 80 // count))[:, None]
    middles, reaches = rng.uniform(-1, 1, (2, n, count, 1, 2))
    paths = middles + along * reaches * rng.uniform(0.3, 2.5, (n, 1, 1, 1)) / count**0.6
    down = np.arange(1, count * len(along)) % len(along) > 0
    return paths.reshape(n, -1, 2).astype(np.float32), down


def _pair(_: int, n: int, rng: Generator) -> Drawings:
    """Two digits side by side, so that the reader of numbers can tell when to cut."""
    digits = rng.choice([1, 1, *range(10)], 2)  # a narrow 1 is the easiest to overlook
    styles = [rng.choice(_styles()[str(digit)]) for digit in digits]
    (left, first), (right, second) = (_write(style, n, rng) for style in styles)
    gap = left[..., 0].max(axis=1) - right[..., 0].min(axis=1) + rng.uniform(0, 2.5, n)
    right[..., 0] += gap[:, None]
    return np.concatenate([left, right], axis=1), np.concatenate([first, [0], second])


def _ink(paths: Array, down: Array, rng: Generator) -> Array:
    """(n, 28, 28) bytes, as a round pen leaves them."""
    spread = _spread(np.array(0.8))
    wet = np.sqrt(spread @ _lay(paths, down, BOX - 2.3) @ spread)
    wet -= rng.uniform(0.15, 0.62, (len(wet), 1, 1))  # a low edge is a broad pen
    wet *= 255 / 0.55
    return np.asarray(wet.clip(0, 255, out=wet), np.uint8)


def _print(paths: Array, down: Array, rng: Generator) -> Array:
    """The same in type from light to so bold that it clogs, with stems thicker than bars."""
    n = len(paths)
    stems = rng.uniform(1, 2.3, (n, 1, 1)) ** 2
    bars = stems * rng.uniform(0.35, 1, (n, 1, 1))
    laid = _lay(paths, down, BOX - 2.3 * np.sqrt(bars[:, 0]))
    wet = np.sqrt(_spread(bars) @ laid @ _spread(stems) / np.sqrt(stems))
    grain = _spread(np.array(1.0)) @ rng.standard_normal(wet.shape, np.float32)
    wet *= 1 + rng.uniform(0, 0.13, (n, 1, 1)) * grain
    wet -= rng.uniform(0.5, 0.85, (n, 1, 1))
    return np.asarray(255 * (0.5 + 2 * np.sqrt(stems) * wet).clip(0, 1), np.uint8)


def _spread(reach: Array) -> Array:
    """(…, 28, 28): how much of each row's ink runs into each other row."""
    apart = abs(np.arange(SIDE)[:, None] - np.arange(SIDE))
    return np.asarray(np.exp(-(apart**2) / reach) * (apart**2 < 12 * reach), np.float32)


def _lay(paths: Array, down: Array, box: float | Array) -> Array:
    """(n, 28, 28): the paths' length in each pixel, fitted into the box and centred by mass."""
    n = len(paths)
    z = np.ascontiguousarray(paths, np.float32).view(np.complex64)[..., 0]
    extent = np.maximum(np.ptp(z.real, axis=1), np.ptp(z.imag, axis=1))
    z = z * (box / extent[:, None]).astype(np.float32)
    lengths = abs(np.diff(z)) * down.astype(np.float32)
    z = (z[:, 1:] + z[:, :-1]) / 2
    z += SIDE / 2 * (1 + 1j) - np.average(z, 1, lengths, keepdims=True)
    # Each step leaves its length of ink on the four nearest pixels.
    (across, left), (below, top) = (np.modf(part.clip(0, SIDE - 1.01)) for part in (z.real, z.imag))
    first = (top * SIDE + left).astype(np.intp) + SIDE**2 * np.arange(n)[:, None]
    laid = np.zeros(n * SIDE**2, np.float32)
    for row, share in ((0, lengths * (1 - below)), (SIDE, lengths * below)):
        np.add.at(laid, (first + row).ravel(), (share * (1 - across)).ravel())
        np.add.at(laid, (first + row + 1).ravel(), (share * across).ravel())
    return laid.reshape(n, SIDE, SIDE)
