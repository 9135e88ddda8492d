"""Convolutions small enough to follow by hand, worked out by the real layer."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..data.catalog import load_dataset
from ..explain.diagram import Reading
from ..nn.convolution import Conv
from ..nn.layer import Array, Context
from ..nn.pooling import MaxPool
from ..training.config import RunConfig
from ..training.model import Model
from .worked import Worked, fill, products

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
SMALL_NUMBERS = (-2.0, -1.0, 1.0, 2.0, 3.0)


@dataclass(frozen=True, eq=False)
class SlidingKernel:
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

    def worked(self, name: str, row: int, column: int) -> Worked:
        """Products with a zero in them are left out."""
        window, counts = self.picture[self.window(row, column)], self.terms(row, column) != 0
        shown = products(window[counts], self.kernel[counts]) or "0"
        note = "" if counts.all() else "Products with a 0 in them are left out"
        return Worked(f"{name}[{row + 1},{column + 1}]", shown, self.output[row, column], note)


def sample_picture(name: str) -> Array:
    """In 0..1, rounded to tenths so that the sums can be checked in the head."""
    dataset_name, label = PICTURES[name]
    dataset = load_dataset(dataset_name)
    row = dataset.train[dataset.labels[dataset.train] == label][0]
    return np.asarray(np.round(dataset.images[row, :, :, 0] / 255, 1))


def slide(X: Array, F: Array, stride: int = 1, padding: int = 0) -> SlidingKernel:
    O, _ = Conv(1, len(F), stride, padding).forward(_as_batch(X), _context(F))
    return SlidingKernel(np.pad(X, padding), F, stride, O[0, :, :, 0])


@dataclass(frozen=True, eq=False)
class SmallGrid:
    """A 3×3 input and a 2×2 kernel, with each pass as a convolution of its own."""

    forward: SlidingKernel
    kernel_gradient: SlidingKernel
    input_gradient: SlidingKernel
    dF: Array
    dX: Array
    """With dF: what the layer's own backward pass gives."""


def small_grid(seed: int, stride: int = 1, padding: int = 0) -> SmallGrid:
    rng = np.random.default_rng(seed)
    X = rng.integers(1, 5, (3, 3)).astype(float)
    F = rng.choice(SMALL_NUMBERS, (2, 2), replace=False)
    context = _context(F)
    O, backward = Conv(1, len(F), stride, padding).forward(_as_batch(X), context)
    dO = rng.choice(SMALL_NUMBERS, O.shape[1:3])
    dX = backward(_as_batch(dO))[0, :, :, 0]

    # A stride skips places. A gradient of 0 at each of those makes this the case of stride 1.
    spread = np.zeros(np.add(X.shape, 2 * padding - len(F) + 1))
    spread[::stride, ::stride] = dO
    return SmallGrid(
        slide(X, F, stride, padding),
        slide(X, spread, padding=padding),
        slide(spread, np.rot90(F, 2), padding=len(F) - 1 - padding),
        context.gradients["W"][:, :, 0, 0],
        dX,
    )


def worked_size(length: int, kernel: int, stride: int, padding: int) -> Worked:
    shown = fill("floor(({} + 2 × {} − {}) / {}) + 1", length, padding, kernel, stride)
    return Worked("D_out", shown, Conv(1, kernel, stride, padding).output_size(length))


def two_channels() -> tuple[list[SlidingKernel], Array]:
    """Each channel under its own slice of one filter, and the layer's output for both together."""
    parts = [small_grid(seed).forward for seed in (1, 2)]
    X, F = np.dstack([p.picture for p in parts]), np.dstack([p.kernel for p in parts])
    O, _ = Conv(1, len(F)).forward(X[None], Context({"W": F[..., None], "b": np.zeros(1)}))
    return parts, O[0, :, :, 0]


def worked_channels(row: int, column: int) -> list[Worked]:
    parts, O = two_channels()
    lines = [part.worked(f"O{c}", row, column) for c, part in enumerate(parts, start=1)]
    both = fill("{} + {}", *(line.value for line in lines))
    return [*lines, Worked(f"O[{row + 1},{column + 1}]", both, O[row, column])]


def pooled() -> tuple[Array, Array, Array]:
    """A 4×4 input, its max pooling, and dx when every dy is 1."""
    x = np.random.default_rng(0).permutation(16).reshape(4, 4).astype(float)
    y, backward = MaxPool(2).forward(_as_batch(x), Context())
    return x, y[0, :, :, 0], backward(np.ones_like(y))[0, :, :, 0]


def tile(row: int, column: int) -> tuple[slice, slice]:
    return slice(2 * row, 2 * row + 2), slice(2 * column, 2 * column + 2)


def worked_tile(row: int, column: int) -> Worked:
    x, y, _ = pooled()
    shown = fill("max({}, {}, {}, {})", *x[tile(row, column)].flat)
    return Worked(f"y[{row + 1},{column + 1}]", shown, y[row, column])


@cache
def stacked(convolutions: int) -> tuple[Reading, list[Worked]]:
    """An untrained stack reading a digit, and how many pixels across each layer's numbers see."""
    config = RunConfig(layers=", maxpool 2, ".join(["conv 3, relu"] * convolutions))
    dataset = load_dataset("mnist")
    network = config.network(dataset.info.shape, len(dataset.info.classes))
    model = Model(config, dataset.info, network.initial_weights("he", np.random.default_rng(1)))
    lines, seen, jump = [], 1, 1
    for layer in network.layers:
        if layer.window:
            size, stride = layer.window
            shown = fill("{} + ({} − 1) × {}", seen, size, jump)
            seen, jump = seen + (size - 1) * jump, jump * stride
            lines.append(Worked(f"r after {layer.kind}", shown, seen))
    return Reading.of(model, dataset.images[dataset.train[0]]), lines


def _as_batch(grid: Array) -> Array:
    """One image of one channel."""
    return np.array(grid, float)[None, :, :, None]


def _context(F: Array) -> Context:
    return Context({"W": np.array(F, float)[:, :, None, None], "b": np.zeros(1)})
