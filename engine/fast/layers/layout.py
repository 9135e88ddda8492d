"""How batches lie in memory for the twins.

Flat data is (n, features), as in the equations. Images are (height, channels, width, n):
neighbouring rows of an image then form one matrix for a convolution to multiply, and NumPy
moves long unbroken runs of numbers. Features and channels are axis 1 in both.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from ...nn.layer import Array, Shape
from ...nn.scaling import Scaling


def scaled(scaling: Scaling, raw: Array, dtype: type = np.float32) -> Array:
    """The twin of `scaling(raw)`, in the twins' layout."""
    x: Array = raw.astype(dtype)
    mean, slope = np.array(scaling.mean, x.dtype), (1 / np.array(scaling.deviation)).astype(x.dtype)
    if raw.ndim == 4 and len(mean) > 1:  # whole rows at a time; runs of three numbers are slow
        mean, slope = (np.tile(v, (raw.shape[2], 1)) for v in (mean, slope))
    if any(scaling.mean):
        x -= mean
    x *= slope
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


def deinterleave(x: Array, phases: int) -> Array:
    """A stack of images: the j-th has columns j, j + phases, … Leftover columns are dropped."""
    height, channels, width, n = x.shape
    parts = blank(x, phases, height, channels, width // phases, n)
    for j in range(phases):
        runs(parts)[j] = runs(x)[:, :, j : width // phases * phases : phases]
    return parts


def interleave(parts: Array, width: int) -> Array:
    """The inverse of `deinterleave`, cut to that width or filled up to it with zeros."""
    phases, height, channels, columns, n = parts.shape
    if phases == 1:
        return parts.reshape(parts.shape[1:])
    x = blank(parts, height, channels, width, n)
    x[:, :, phases * columns :] = 0
    for j in range(phases):
        place = runs(x)[:, :, j : phases * columns : phases]
        place[...] = runs(parts)[j, :, :, : place.shape[2]]
    return x
