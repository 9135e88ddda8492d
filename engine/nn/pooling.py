"""Pooling: each tile of an image becomes one number, channel by channel."""

from dataclasses import dataclass

import numpy as np

from .layer import Array, Backward, Context, Layer, Shape
from .windows import col2im, im2col


@dataclass(frozen=True)
class Pool(Layer):
    """Tiles are size×size and do not overlap. Leftover rows and columns are dropped."""

    needs_picture = True
    size: int = 2

    def __post_init__(self) -> None:
        self.require_whole("size", 2, 256)

    @property
    def window(self) -> tuple[int, int]:
        return self.size, self.size

    def output_shape(self, shape: Shape) -> Shape:
        height, width, channels = shape
        if min(height, width) < self.size:
            raise ValueError(
                f"a {self.size}×{self.size} tile does not fit its {height}×{width} input; "
                "remove it, or shrink the picture less above it"
            )
        return height // self.size, width // self.size, channels


@dataclass(frozen=True)
class MaxPool(Pool):
    """Keeps the largest number of each tile.

    y = max of the tile
    dx = dy at the place of that number (the first, in a tie), else 0
    """

    kind = "maxpool"

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        windows = im2col(x, self.size, self.size)
        tiles = windows.reshape(*windows.shape[:3], self.size**2, x.shape[3])
        y = tiles.max(axis=3)

        def backward(dy: Array) -> Array:
            winner = tiles.argmax(axis=3, keepdims=True)
            d_tiles = dy[:, :, :, None] * (np.arange(self.size**2)[:, None] == winner)
            return col2im(d_tiles.reshape(windows.shape), x.shape, self.size)

        return y, backward


@dataclass(frozen=True)
class AveragePool(Pool):
    """Keeps the mean of each tile.

    y = Σ tile / size²
    dx = dy / size², at every place of the tile
    """

    kind = "avgpool"

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        tiles = im2col(x, self.size, self.size)
        y = tiles.mean(axis=(3, 4))

        def backward(dy: Array) -> Array:
            d_tiles = np.broadcast_to(dy[:, :, :, None, None] / self.size**2, tiles.shape)
            return col2im(d_tiles, x.shape, self.size)

        return y, backward


@dataclass(frozen=True)
class GlobalAveragePool(Layer):
    """Keeps the mean of each whole channel: how much of a feature there is, wherever it lies.

    y = Σ x / (height·width)        y: (n, channels)
    dx = dy / (height·width), at every place
    """

    kind = "global-avgpool"
    needs_picture = True

    def output_shape(self, shape: Shape) -> Shape:
        return shape[2:]

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        _, height, width, _ = x.shape
        y = x.mean(axis=(1, 2))

        def backward(dy: Array) -> Array:
            dx: Array = np.ones_like(x) * dy[:, None, None] / (height * width)
            return dx

        return y, backward
