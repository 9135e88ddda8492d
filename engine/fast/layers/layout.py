"""How batches lie in memory.

Flat data is (n, features), as in the equations. Pictures are (height, channels, width, n):
neighbouring rows of a picture then form one matrix for a convolution to multiply, and NumPy
moves long unbroken runs of numbers. Features and channels are axis 1 in both.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...nn.layer import Array, Shape


@dataclass(frozen=True)
class Scaling:
    """x = (pixel − mean) / deviation, for each channel, with pixels in 0..255."""

    mean: tuple[float, ...] = (0.0,)
    deviation: tuple[float, ...] = (255.0,)

    @cached_property
    def _line(self) -> tuple[Array, Array]:
        slope = 1 / np.array(self.deviation)
        return slope.astype(np.float32), (slope * self.mean).astype(np.float32)

    def __call__(self, images: Array, dtype: type = np.float32) -> Array:
        """(n, height, width, channels) pixels → the network's input."""
        slope, offset = self._line
        x: Array = images.astype(dtype)
        if len(slope) > 1:  # whole rows at a time; runs of three numbers are slow
            slope, offset = (np.tile(v, (images.shape[2], 1)) for v in (slope, offset))
        x *= slope
        if any(self.mean):
            x -= offset
        return to_engine(x)


def to_engine(batch: Array) -> Array:
    """(n, height, width, channels) → (height, channels, width, n). Flat data is unchanged."""
    return batch.transpose(1, 3, 2, 0) if batch.ndim == 4 else batch


def from_engine(x: Array) -> Array:
    """The inverse of `to_engine`."""
    return x.transpose(3, 0, 2, 1) if x.ndim == 4 else x


def blank(like: Array, *shape: int) -> Array:
    """A new array, for numbers of the same type."""
    return np.empty_like(like, shape=shape, order="C")


def contiguous(x: Array) -> Array:
    return x.astype(x.dtype, order="C", copy=False)


def per_channel(values: Array, x: Array) -> Array:
    """One value for each channel or feature, shaped to broadcast over x in long runs."""
    if x.ndim == 2:
        return values
    row = blank(values, *x.shape[1:])
    row[...] = values[:, None, None]
    return row


def channel_sum(x: Array, times: Array | None = None) -> Array:
    """Σ x, or Σ x ∘ times, over everything but the channel or feature."""
    total: Array
    if x.ndim == 2:
        total = constant(1, x.shape[:1], x.dtype) @ (x if times is None else x * times)
        return total
    rows = x.reshape(*x.shape[:2], -1)
    if times is None:  # BLAS adds several times faster than ndarray.sum
        by_row = rows @ constant(1, rows.shape[2:], x.dtype)
    else:
        by_row = np.vecdot(rows, times.reshape(rows.shape))
    return channel_sum(by_row)


@lru_cache(64)
def constant(value: int, shape: Shape, dtype: np.dtype[Any]) -> Array:
    """np.full, made once. NumPy's maximum is 3× as fast against an array as against a number."""
    return np.full(shape, value, dtype)


def runs(x: Array) -> Array:
    """A view whose items are whole runs of n numbers, which makes a strided copy 3× as fast."""
    return x.view((np.void, x.shape[-1] * x.itemsize)) if x.shape[-1] > 1 else x


def deal(x: Array, hands: int) -> Array:
    """Deals a picture's columns out like cards, into a stack of pictures. Leftovers are dropped."""
    height, channels, width, n = x.shape
    parts = blank(x, hands, height, channels, width // hands, n)
    for j in range(hands):
        runs(parts)[j] = runs(x)[:, :, j : width // hands * hands : hands]
    return parts


def interleave(parts: Array, width: int) -> Array:
    """The inverse of `deal`, cut to that width or filled up to it with zeros."""
    hands, height, channels, columns, n = parts.shape
    if hands == 1:
        return parts.reshape(parts.shape[1:])
    x = blank(parts, height, channels, width, n)
    x[:, :, hands * columns :] = 0
    for j in range(hands):
        place = runs(x)[:, :, j : hands * columns : hands]
        place[...] = runs(parts)[j, :, :, : place.shape[2]]
    return x
