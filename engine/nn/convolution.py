"""Convolution as one matrix product for each row of the output."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .layer import NO_GRADIENT, Array, Backward, Context, Layer, Parameter, Shape, picture_shape
from .layout import channel_sum, per_channel, runs
from .products import empty, product, summed_products


@dataclass(frozen=True)
class Conv(Layer):
    """Slides small kernels over the picture, sharing their weights across all positions.

    O = X ∗ F + b       F: (kernel, kernel, channels, filters)   b: (filters,)
    D_out = floor((D_in + 2p − k)/s) + 1

    With each k×k window of X as a column of P, this is a dense layer:
    O = Fᵀ·P            dF = X ∗ dO = P·dOᵀ         dX = dO ∗full rot180(F)
    """

    kind = "conv"
    filters: int = 16
    kernel: int = 3
    stride: int = 1
    padding: int | Literal["same"] = 0

    def __post_init__(self) -> None:
        self.require_whole("filters", 1, 4096)
        self.require_whole("kernel", 1, 256)
        self.require_whole("stride", 1, 256)
        if self.padding != "same":
            self.require_whole("padding", 0, 256)

    def margins(self, size: int) -> tuple[int, int]:
        """The zeros before and after an axis. "same" puts an odd one after, as Keras does."""
        if self.padding != "same":
            return self.padding, self.padding
        total = max(self.kernel - (size - 1) % self.stride - 1, 0)
        return total // 2, total - total // 2

    def output_size(self, size: int) -> int:
        return (size + sum(self.margins(size)) - self.kernel) // self.stride + 1

    def output_shape(self, shape: Shape) -> Shape:
        height, width, _ = picture_shape(shape)
        if self.output_size(min(height, width)) < 1:
            raise ValueError(
                f"a {self.kernel}×{self.kernel} kernel does not fit its {height}×{width} input; "
                "use a smaller kernel, padding, or less pooling above it"
            )
        return self.output_size(height), self.output_size(width), self.filters

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {
            "W": Parameter((self.kernel, self.kernel, shape[2], self.filters), "weight"),
            "b": Parameter((self.filters,), "bias"),
        }

    def forward(self, X: Array, context: Context) -> tuple[Array, Backward]:
        return add_bias(*self.correlate(X, context), context)

    def correlate(self, X: Array, context: Context, multiple: int = 1) -> tuple[Array, Backward]:
        """X ∗ F, with its height and width rounded down to a multiple of `multiple`."""
        k, s = self.kernel, self.stride
        height, channels, width, n = X.shape
        rows = self.output_size(height) // multiple * multiple
        columns = self.output_size(width) // multiple * multiple
        (top, bottom), (left, right) = self.margins(height), self.margins(width)
        padded_shape = (top + height + bottom, channels, left + width + right, n)
        inside = np.s_[top : top + height, :, left : left + width]
        padded = X
        if padded_shape != X.shape or not X.flags.c_contiguous:
            padded = np.zeros(padded_shape, X.dtype)
            padded[inside] = X

        # Copy k sideways shifts of each row. k neighbouring rows of the copy are then, with no
        # further copying, the matrix P for one row of the output.
        used = s * (rows - 1) + k
        shifts = empty((used, k, channels, columns, n), X.dtype)
        source, target = runs(padded[:used]), runs(shifts)
        for j in range(k):
            target[:, j] = source[:, :, j : j + s * columns : s]
        P = _stacks(shifts.reshape(used, k * channels, -1), k)[::s]
        F = context.parameters["W"]
        O = product(F.reshape(-1, self.filters).T, P)

        def backward(dO: Array) -> Array:
            dO = dO.reshape(rows, self.filters, -1)
            dF = context.gradients["W"].reshape(-1, self.filters)
            summed_products(P, dO, out=dF)
            if not context.needs_dx:
                return NO_GRADIENT
            # Down the picture: a full convolution of dO with the kernel upside down.
            spaced = empty((used + k - 1, *dO.shape[1:]), dO.dtype)
            spaced.fill(0)
            spaced[k - 1 : used + k - 1 : s][:rows] = dO
            flipped = F[::-1].transpose(1, 2, 0, 3).reshape(k * channels, -1)
            d_shifts = product(flipped, _stacks(spaced, k)[top : top + height])
            d_shifts = d_shifts.reshape(-1, k, channels, columns, n)
            # Across it: every shifted copy hands its gradient back to where it came from.
            dX = np.zeros((height, *padded_shape[1:]), dO.dtype)
            for j in range(k):
                dX[: len(d_shifts), :, j : j + s * columns : s] += d_shifts[:, j]
            return np.ascontiguousarray(dX[:, :, left : left + width])

        return O.reshape(rows, self.filters, columns, n), backward


def _stacks(rows: Array, k: int) -> Array:
    """A view in which matrix i is the matrices i to i + k − 1 of `rows`, one above the other."""
    count, height, width = rows.shape
    strides = (height * width * rows.itemsize, width * rows.itemsize, rows.itemsize)
    return np.ndarray((count - k + 1, k * height, width), rows.dtype, rows, 0, strides)


def add_bias(O: Array, earlier: Backward, context: Context) -> tuple[Array, Backward]:
    """O + b, in place; db = Σ dO over images and positions. `earlier` carries dO further back."""
    O += per_channel(context.parameters["b"], O)

    def backward(dO: Array) -> Array:
        context.gradients["b"][:] = channel_sum(dO)
        return earlier(dO)

    return O, backward
