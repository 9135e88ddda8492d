"""The twin of depthwise convolution: for each channel, a product with a banded matrix.

S holds k sideways shifts of a few rows of a channel. Each row of the band B holds the channel's
kernel, one stride further along than the row above:  O = B·S,  dB = dO·Sᵀ,  dS = Bᵀ·dO.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ...nn.convolution import Depthwise
from ...nn.layer import Array, Backward
from .context import NO_GRADIENT, TwinContext
from .convolution import add_bias
from .layout import blank, contiguous, runs
from .windows import Windows

TILE = 4
"""Rows of the output in one product. A taller band would be mostly zeros."""


def depthwise(layer: Depthwise, X: Array, context: TwinContext) -> tuple[Array, Backward]:
    X, F, (k, s) = contiguous(X), context.parameters["W"], layer.window
    height, channels, width, n = X.shape
    rows, columns = layer.output_size(height), layer.output_size(width)
    top, left = layer.margins(height)[0], layer.margins(width)[0]
    reach = [*enumerate(Windows(k, s, rows, columns, top, left).reach(width))]
    # Where they line up, all of a row's channels are shifted as one long line, and then tidied.
    lines = 1 if width == s * columns else channels
    joined = (channels // lines - 1) * columns

    def shifted(x: Array, shifts: Array) -> Iterator[tuple[Array, Array]]:
        """Parts of x, each with its place among the shifts."""
        x, shifts = x.reshape(len(x), lines, -1, n), shifts.reshape(len(x), k, lines, -1, n)
        for j, (start, stop, column) in reach:
            if start < stop:
                place = shifts[:, j, :, start : stop + joined]
                yield x[:, :, column::s][:, :, : place.shape[2]], place

    def clear_margins(shifts: Array) -> None:
        for j, (start, stop, _) in reach:
            shifts[:, j, :, :start] = shifts[:, j, :, stop:] = 0

    O, tape = blank(X, rows, channels, columns, n), []
    for made, read, overhang in _tiles(layer, height):
        shifts = blank(X, read.stop - read.start, k, channels, columns, n)
        for part, place in shifted(X[read], shifts):
            runs(place)[...] = runs(part)
        clear_margins(shifts)
        band = s, made.stop - made.start, overhang, len(shifts)
        B = context.mode.once(_band, F, *band)
        np.matmul(B, _by_channel(shifts), out=_by_channel(O[made]))
        tape.append((made, read, shifts, B, _places(k, *band, X.dtype)))

    def backward(dO: Array) -> Array:
        dO, dX, dF = contiguous(dO), blank(X, *X.shape), context.gradients["W"]
        dX[...] = dF[...] = 0
        for made, read, shifts, B, places in tape:
            dB = _by_channel(dO[made]) @ _by_channel(shifts).mT
            dF += (places @ dB.reshape(channels, -1).T).reshape(F.shape)
            d_shifts = blank(X, *shifts.shape)
            np.matmul(B.mT, _by_channel(dO[made]), out=_by_channel(d_shifts))
            clear_margins(d_shifts)
            for part, place in shifted(dX[read], d_shifts):
                part += place
        return dX if context.needs_dx else NO_GRADIENT

    return add_bias(O, backward, context)


def _by_channel(x: Array) -> Array:
    """(…, channels, columns, n) as a matrix for each channel."""
    *_, channels, columns, n = x.shape
    return x.reshape(-1, channels, columns * n).swapaxes(0, 1)


def _tiles(layer: Depthwise, height: int) -> Iterator[tuple[slice, slice, int]]:
    """Rows of the output, the rows of X that they read, and how far above those they begin."""
    rows, top = layer.output_size(height), layer.margins(height)[0]
    for start in range(0, rows, TILE):
        stop = min(start + TILE, rows)
        first, end = start * layer.stride - top, (stop - 1) * layer.stride - top + layer.kernel
        inside = min(max(first, 0), height - 1)
        yield slice(start, stop), slice(inside, min(max(end, inside + 1), height)), inside - first


def _band(F: Array, stride: int, rows: int, overhang: int, read: int) -> Array:
    k, _, channels = F.shape
    B: Array = F.reshape(-1, channels).T @ _places(k, stride, rows, overhang, read, F.dtype)
    return B.reshape(channels, rows, -1)


@cache
def _places(k: int, stride: int, rows: int, overhang: int, read: int, kind: np.dtype[Any]) -> Array:
    """(k·k, rows·read·k): 1 wherever each number of a kernel lies in the band."""
    i, j, row, source, shift = np.ix_(*map(range, (k, k, rows, read, k)))
    there = (source + overhang == row * stride + i) & (shift == j)
    return np.asarray(there, kind).reshape(k * k, -1)
