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

TILE = 8
"""Rows of the output in one product. A taller band would be mostly zeros."""


def depthwise(layer: Depthwise, X: Array, context: TwinContext) -> tuple[Array, Backward]:
    X, F, (k, s) = contiguous(X), context.parameters["W"], layer.window
    height, channels, width, n = X.shape
    rows, columns = layer.output_size(height), layer.output_size(width)
    top, left = layer.margins(height)[0], layer.margins(width)[0]
    reach = [*enumerate(Windows(k, s, rows, columns, top, left).reach(width))]
    O, tape = blank(X, rows, channels, columns, n), []
    for made, read, overhang in _tiles(layer, height):
        shifts = blank(X, channels, read.stop - read.start, k, columns, n)
        source = runs(X)[read].swapaxes(0, 1)
        for j, (start, stop, column) in reach:
            shifts[:, :, j, :start] = shifts[:, :, j, stop:] = 0
            runs(shifts)[:, :, j, start:stop] = source[:, :, column::s][:, :, : stop - start]
        S = shifts.reshape(channels, -1, columns * n)
        places = _places(k, s, made.stop - made.start, overhang, read.stop - read.start, X.dtype)
        B = context.mode.once(_band, F, s, made.stop - made.start, overhang, read.stop - read.start)
        np.matmul(B, S, out=_by_channel(O[made]))
        tape.append((made, read, S, B, places))

    def backward(dO: Array) -> Array:
        dO, dX, dF = contiguous(dO), blank(X, *X.shape), context.gradients["W"]
        dX[...] = dF[...] = 0
        for made, read, S, B, places in tape:
            dB = _by_channel(dO[made]) @ S.mT
            dF += (places @ dB.reshape(channels, -1).T).reshape(F.shape)
            d_shifts = blank(X, read.stop - read.start, k, channels, columns * n)
            dS = d_shifts.reshape(-1, channels, columns * n).swapaxes(0, 1)
            np.matmul(B.mT, _by_channel(dO[made]), out=dS)
            for j, (start, stop, column) in reach:
                place = dX[read, :, column::s][:, :, : stop - start]
                place += d_shifts[:, j, :, start * n : stop * n].reshape(place.shape)
        return dX if context.needs_dx else NO_GRADIENT

    return add_bias(O, backward, context)


def _by_channel(O: Array) -> Array:
    return O.reshape(*O.shape[:2], -1).swapaxes(0, 1)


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
