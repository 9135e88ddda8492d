"""Winograd's 3×3 convolution: 16 multiplications for a 2×2 tile of the output, instead of 36.

Along one axis, two outputs of a kernel f on inputs x need only four products:

    m0 = (x0 − x2)·f0           m1 = (x1 + x2)·(f0 + f1 + f2)/2         o0 = m0 + m1 + m2
    m3 = (x1 − x3)·f2           m2 = (x2 − x1)·(f0 − f1 + f2)/2         o1 = m1 − m2 − m3

That is o = A·((G·f) ∘ (B·x)). Here it is done along both axes. Mixing by B and A is extra work, but
is done once for each channel, while the products are for each pair of channels.
"""

import numpy as np

from ...nn.layer import Array, Backward
from .context import NO_GRADIENT, TwinContext
from .layout import blank, runs
from .matmul import product, spaced, summed_products
from .windows import Windows

ONE_AXIS = {
    "A": np.array([[1, 1, 1, 0], [0, 1, -1, -1]]),
    "B": np.array([[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]]),
    "G": np.array([[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]]),
}
BOTH_AXES = [np.kron(matrix, matrix) for matrix in ONE_AXIS.values()]
CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def tiles_pay(channels: int, filters: int, n: int) -> bool:
    """Whether the products saved outweigh the mixing, which also needs long runs of numbers."""
    return channels * filters >= 10 * (channels + filters) and n >= 8


def correlate_in_tiles(X: Array, windows: Windows, context: TwinContext) -> tuple[Array, Backward]:
    """X ∗ F over 3×3 windows that are one apart."""
    A, B, G = (matrix.astype(X.dtype) for matrix in BOTH_AXES)
    F, n = context.parameters["W"], X.shape[-1]
    channels, filters = F.shape[2:]
    rows, columns = -(-windows.rows // 2), -(-windows.columns // 2)
    tiles = Windows(4, 2, rows, columns, windows.top, windows.left)

    # A tile's 16 places each get a small dense layer, from channels to filters: M = Uᵀ·V.
    def U() -> Array:
        return np.reshape(G @ F.reshape(9, -1), (16, channels, filters))

    V = _mix(B, tiles.cut(X)).reshape(rows, 16, channels, -1)
    M = product(U().swapaxes(1, 2), V)
    corners = _mix(A, M).reshape(rows, 2, 2, filters, columns, n)
    O = blank(X, windows.rows, filters, windows.columns, n)
    for i, j in CORNERS:
        part = runs(O)[i::2, :, j::2]
        part[...] = runs(corners)[: len(part), i, j, :, : part.shape[2]]

    def backward(dO: Array) -> Array:
        d_corners = blank(dO, *corners.shape)
        for i, j in CORNERS:
            part, d_corner = runs(dO)[i::2, :, j::2], d_corners[:, i, j]
            d_corner[len(part) :] = d_corner[:, :, part.shape[2] :] = 0
            runs(d_corner)[: len(part), :, : part.shape[2]] = part
        dM = _mix(A.T.copy(), d_corners).reshape(M.shape)
        dU = summed_products(V, dM)
        product(G.T, dU.reshape(16, -1), out=context.gradients["W"].reshape(9, -1))
        if not context.needs_dx:
            return NO_GRADIENT
        dV = product(U(), dM).reshape(rows, 16, -1)
        return tiles.carry_back(B.T.reshape(4, 4, 1, 16), dV, X.shape)

    return O, backward


def _mix(matrix: Array, tiles: Array) -> Array:
    """Applies the matrix to the places of every tile: (rows, places, …) → (rows, new places, …)."""
    tiles = tiles.reshape(len(tiles), matrix.shape[1], -1)
    return product(matrix, tiles, out=spaced(tiles, len(tiles), len(matrix), tiles.shape[2]))
