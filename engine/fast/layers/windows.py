"""The k×k windows of an image, laid out as matrices, and the way back for their gradients.

Only k sideways shifts of each row are copied. k neighbouring rows of that copy are then, as they
lie, the matrix of all windows for one row of the output.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...nn.layer import Array, Shape
from .layout import blank, contiguous, interleave, runs
from .matmul import product


@dataclass(frozen=True)
class Windows:
    """rows × columns windows, `stride` apart. The first overhangs the image by top and left."""

    size: int
    stride: int
    rows: int
    columns: int
    top: int
    left: int

    def cut(self, X: Array) -> Array:
        """P: (rows, k·k·channels, columns·n), with a window in each column, and zeros outside X."""
        k, s, X = self.size, self.stride, contiguous(X)
        height, channels, width, n = X.shape
        shifts = blank(X, s * (self.rows - 1) + k, k, channels, self.columns, n)
        inside = shifts[self.top : self.top + height]
        shifts[: self.top] = shifts[self.top + height :] = 0
        for j, (start, stop, column) in enumerate(self.reach(width)):
            inside[:, j, :, :start] = inside[:, j, :, stop:] = 0
            source = runs(X)[: len(inside), :, column::s]
            runs(inside)[:, j, :, start:stop] = source[:, :, : stop - start]
        shape = (k * k * channels, self.columns * n)
        return sliding_window_view(shifts.reshape(-1, shape[1]), shape)[:: s * k * channels, 0]

    def carry_back(self, F: Array, dO: Array, shape: Shape) -> Array:
        """dX for O = Fᵀ·P, where F is (k, k, channels, filters) and dO (rows, filters, numbers).

        It is the full convolution of dO with F upside down.
        """
        k, s = self.size, self.stride
        height, channels, width, n = shape
        shifted, filters, numbers = k * F.shape[2], *dO.shape[1:]
        # Down the image: a row of X was met by every s-th row of F, from successive rows of O.
        flipped = [F[i::s][::-1].transpose(1, 2, 0, 3).reshape(shifted, -1) for i in range(s)]
        d_shifts = blank(dO, height, shifted, numbers)
        for row in range(height):
            last, i = divmod(row + self.top, s)
            first = last + 1 - len(range(i, k, s))
            start, stop = max(first, 0), min(last + 1, self.rows)
            if start < stop:
                met = flipped[i][:, (start - first) * filters : (stop - first) * filters]
                product(met, dO[start:stop].reshape(-1, numbers), out=d_shifts[row])
            else:
                d_shifts[row] = 0
        d_shifts = d_shifts.reshape(height, k, channels, self.columns, n)
        # Across it: each shifted copy hands its gradient back to the columns that it came from.
        # Those are s apart, and so lie side by side once the columns are split into s phases.
        phases = min(s, width)
        dX = blank(dO, phases, height, channels, -(-width // s), n)
        dX[...] = 0
        for j, (start, stop, column) in enumerate(self.reach(width)):
            place = dX[column % phases, :, :, column // s :][:, :, : stop - start]
            place += d_shifts[:, j, :, start:stop]
        return interleave(dX, width)

    def reach(self, width: int) -> Iterator[tuple[int, int, int]]:
        """For each shift: the range of windows in which it lies inside X, and its first column."""
        for j in range(self.size):
            columns = np.arange(self.columns) * self.stride + j - self.left
            start, stop = columns.searchsorted([0, width]).tolist()
            yield start, stop, start * self.stride + j - self.left
