"""Convolutions small enough to follow by hand, worked out by the real layer."""

from dataclasses import dataclass

import numpy as np

from ..data.catalog import load_dataset
from ..nn.convolution import Conv
from ..nn.layer import Array, Context

KERNELS = {
    "Sobel, upright edges": ((-1, 0, 1), (-2, 0, 2), (-1, 0, 1)),
    "Sobel, level edges": ((-1, -2, -1), (0, 0, 0), (1, 2, 1)),
    "Blur": ((0.1, 0.1, 0.1), (0.1, 0.2, 0.1), (0.1, 0.1, 0.1)),
    "Sharpen": ((0, -1, 0), (-1, 5, -1), (0, -1, 0)),
}
PICTURES = {
    "Digit": ("mnist", 3),
    "Shoe": ("fashion-mnist-sample", 7),
    "Bag": ("fashion-mnist-sample", 8),
}
"""A dataset and a class."""


@dataclass(frozen=True, eq=False)
class Sliding:
    """output = picture ∗ kernel, where `picture` already has its padding."""

    picture: Array
    kernel: Array
    stride: int
    output: Array

    def window(self, row: int, column: int) -> tuple[slice, slice]:
        """The part of the picture that makes one number of the output."""
        top, left, k = row * self.stride, column * self.stride, len(self.kernel)
        return slice(top, top + k), slice(left, left + k)

    def terms(self, row: int, column: int) -> Array:
        """The products that add up to that number."""
        return np.asarray(self.picture[self.window(row, column)] * self.kernel)


def sample_picture(name: str) -> Array:
    """In 0..1, rounded to tenths so that the sums can be checked in the head."""
    dataset_name, label = PICTURES[name]
    dataset = load_dataset(dataset_name)
    row = dataset.train[dataset.labels[dataset.train] == label][0]
    return np.asarray(np.round(dataset.images[row, :, :, 0] / 255, 1))


def slide(X: Array, F: Array, stride: int = 1, padding: int = 0) -> Sliding:
    O, _ = Conv(1, len(F), stride, padding).forward(_as_batch(X), _context(F))
    return Sliding(np.pad(X, padding), F, stride, O[0, :, :, 0])


@dataclass(frozen=True, eq=False)
class SmallGrid:
    """A 3×3 input and a 2×2 kernel, with each pass as a convolution of its own."""

    forward: Sliding
    kernel_gradient: Sliding
    input_gradient: Sliding
    dF: Array
    dX: Array
    """With dF: what the layer's own backward pass gives."""


def small_grid(seed: int) -> SmallGrid:
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 5, (3, 3)).astype(float)
    F, dO = (rng.choice([-2.0, -1, 1, 2, 3], (2, 2), replace=False) for _ in range(2))
    context = _context(F)
    _, backward = Conv(1, len(F)).forward(_as_batch(X), context)
    dX = backward(_as_batch(dO))[0, :, :, 0]
    full = slide(dO, np.rot90(F, 2), padding=len(F) - 1)
    return SmallGrid(slide(X, F), slide(X, dO), full, context.gradients["W"][:, :, 0, 0], dX)


def _as_batch(grid: Array) -> Array:
    """One image of one channel."""
    return np.array(grid, float)[None, :, :, None]


def _context(F: Array) -> Context:
    return Context({"W": np.array(F, float)[:, :, None, None], "b": np.zeros(1)})
