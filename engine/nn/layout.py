"""How batches lie in memory.

Flat data is (n, features), as in the equations. Pictures are (height, channels, width, n):
neighbouring rows of a picture then form one matrix for a convolution to multiply, and NumPy
moves long unbroken runs of numbers. Features and channels are axis 1 in both.
"""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from .layer import Array, Shape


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


def per_channel(values: Array, x: Array) -> Array:
    """One value for each channel or feature, shaped to broadcast over x."""
    return values[:, None, None] if x.ndim == 4 else values


def channel_sum(x: Array, times: Array | None = None) -> Array:
    """Σ x, or Σ x ∘ times, over everything but the channel or feature."""
    total: Array
    if x.ndim == 2:
        total = constant(1, x.shape[:1], x.dtype) @ (x if times is None else x * times)
        return total
    rows = x.reshape(*x.shape[:2], -1)
    if times is None:  # BLAS adds several times faster than ndarray.sum
        total = rows @ constant(1, rows.shape[2:], x.dtype)
    else:
        total = np.vecdot(rows, times.reshape(rows.shape))
    return np.asarray(total.sum(axis=0))


@lru_cache(64)
def constant(value: int, shape: Shape, dtype: np.dtype[Any]) -> Array:
    """np.full, made once. NumPy's maximum is 3× as fast against an array as against a number."""
    return np.full(shape, value, dtype)


def runs(x: Array) -> Array:
    """A view whose items are whole runs of n numbers, which makes a strided copy 3× as fast."""
    return x.view(_run_type(x.shape[-1] * x.itemsize))


@cache
def _run_type(size: int) -> np.dtype[Any]:
    return np.dtype((np.void, size))
