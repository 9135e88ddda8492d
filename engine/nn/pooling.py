"""Pooling: each size×size tile of a picture becomes one number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .layer import Array, Backward, Context, Layer, Shape, picture_shape
from .layout import runs
from .products import empty

Share = Callable[[Array, list[Array]], None]
"""Shares a gradient out among the arrays that were merged."""


@dataclass(frozen=True)
class Pool(Layer):
    """Merges neighbouring rows, then neighbouring columns. Leftover ones are dropped."""

    size: int = 2

    def __post_init__(self) -> None:
        self.require_whole("size", 2, 256)

    def merge(self, parts: list[Array]) -> tuple[Array, Share]:
        raise NotImplementedError

    def output_shape(self, shape: Shape) -> Shape:
        height, width, channels = picture_shape(shape)
        if min(height, width) < self.size:
            raise ValueError(
                f"a {self.size}×{self.size} tile does not fit its {height}×{width} input; "
                "remove it, or shrink the picture less above it"
            )
        return height // self.size, width // self.size, channels

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        s, shape = self.size, x.shape
        height, width = shape[0] // s * s, shape[2] // s * s
        x = np.ascontiguousarray(x)
        flat, share_rows = self.merge([x[i:height:s] for i in range(s)])
        y, share_columns = self.merge([flat.take(np.arange(j, width, s), 2) for j in range(s)])

        def backward(dy: Array) -> Array:
            d_columns = [np.empty_like(y) for _ in range(s)]
            share_columns(dy, d_columns)
            d_flat = np.empty_like(flat)
            d_flat[:, :, width:] = 0
            for j, d_column in enumerate(d_columns):
                runs(d_flat)[:, :, j:width:s] = runs(d_column)
            dx = empty(shape, dy.dtype)
            dx[height:] = 0
            share_rows(d_flat, [dx[i:height:s] for i in range(s)])
            return dx

        return y, backward


@dataclass(frozen=True)
class MaxPool(Pool):
    """Keeps the largest number of each tile.

    The whole gradient goes to that number; in a tie, to the leftmost, and of those the top one.
    """

    kind = "maxpool"

    def merge(self, parts: list[Array]) -> tuple[Array, Share]:
        largest = reduce(np.maximum, parts)

        def share(left: Array, shares: list[Array]) -> None:
            for part, taken in zip(parts[:-1], shares, strict=False):
                np.multiply(left, part == largest, out=taken)
                left = np.subtract(left, taken, out=shares[-1])

        return largest, share


@dataclass(frozen=True)
class AveragePool(Pool):
    """Keeps the mean of each tile.

    Every number of the tile gets an equal share of the gradient.
    """

    kind = "avgpool"

    def merge(self, parts: list[Array]) -> tuple[Array, Share]:
        mean = reduce(np.add, parts)
        mean *= 1 / self.size

        def share(whole: Array, shares: list[Array]) -> None:
            for taken in shares:
                np.multiply(whole, 1 / self.size, out=taken)

        return mean, share
