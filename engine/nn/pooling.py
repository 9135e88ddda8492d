"""Pooling: each size×size tile of a picture becomes one number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..fast.layers.layout import blank, contiguous, deal, interleave
from .layer import Array, Backward, Context, Layer, Shape, picture_shape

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
        s, shape, x = self.size, x.shape, contiguous(x)
        height = shape[0] // s * s
        flat, share_rows = self.merge([x[i:height:s] for i in range(s)])
        y, share_columns = self.merge(list(deal(flat, s)))

        def backward(dy: Array) -> Array:
            d_columns, dx = blank(dy, s, *dy.shape), blank(dy, *shape)
            share_columns(dy, list(d_columns))
            share_rows(interleave(d_columns, shape[2]), [dx[i:height:s] for i in range(s)])
            dx[height:] = 0
            return dx

        return y, backward


@dataclass(frozen=True)
class MaxPool(Pool):
    """Keeps the largest number of each tile.

    The whole gradient goes to that number; in a tie, to the leftmost, and of those the top one.
    """

    kind = "maxpool"

    def merge(self, parts: list[Array]) -> tuple[Array, Share]:
        largest, wins = parts[0], []
        for part in parts[1:]:
            wins.append(part > largest)
            largest = np.maximum(largest, part)

        def share(left: Array, shares: list[Array]) -> None:
            for won, taken in zip(wins[::-1], shares[::-1], strict=False):
                np.multiply(left, won, out=taken)
                left = np.subtract(left, taken, out=shares[0])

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
