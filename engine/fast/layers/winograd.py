"""Winograd's convolution: a tile of m outputs of a kernel of k takes m + k − 1 products, not m·k.

A convolution multiplies two polynomials, and a product of polynomials is known from its values at
enough points. So along one axis, o = A·((G·f) ∘ (B·x)), where G and B evaluate and A interpolates.
Here it is done along both axes. Mixing by B and A is extra work, but is done once for each channel,
while the products are for each pair of channels. One matrix mixes all the tiles of an axis, with
their padding, so no window is ever copied.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...nn.layer import Array, Backward
from .context import NO_GRADIENT, TwinContext
from .layout import blank, contiguous
from .matmul import product, products_with_transpose
from .windows import Windows

POINTS = (0, 1, -1, 1 / 2, -1 / 2, 2, -2, 1 / 4)
"""With ∞ as one more. Each further point costs float32 about a bit and a half."""
MOST_PLACES = {True: 9, False: 7}
"""In training, and in prediction, whose numbers others compare with their own."""


class Axis(NamedTuple):
    """The rows of B and the columns of A go place by place, and within that tile by tile."""

    A: Array
    B: Array
    places: int


def _evaluation(places: int, terms: int) -> Array:
    """From a polynomial's coefficients to its values at the points."""
    return np.vstack([np.vander(POINTS[: places - 1], terms, True), np.eye(terms)[-1]])


@cache
def _axis(length: int, outputs: int, before: int, k: int, most_places: int) -> Axis:
    tiles = -(-outputs // max(most_places - k + 1, 1))
    m = -(-outputs // tiles)
    places = m + k - 1

    A, B = np.zeros((tiles, m, places, tiles)), np.zeros((places, tiles, tiles * m + k + length))
    for tile in range(tiles):
        A[tile, :, :, tile] = _evaluation(places, m).T
        B[:, tile, tile * m : tile * m + places] = np.linalg.inv(_evaluation(places, places)).T
    B = np.pad(B.reshape(places * tiles, -1), [(0, 0), (0, before)])[:, before : before + length]
    return Axis(A.reshape(tiles * m, -1)[:outputs], B, places)


def axes(X: Array, windows: Windows, training: bool) -> tuple[Axis, Axis]:
    k, most = windows.size, MOST_PLACES[training]
    return (
        _axis(X.shape[0], windows.rows, windows.top, k, most),
        _axis(X.shape[2], windows.columns, windows.left, k, most),
    )


def tiles_pay(X: Array, windows: Windows, filters: int, training: bool) -> bool:
    """Whether the products saved outweigh the mixing, which also needs long runs of numbers."""
    _, channels, width, n = X.shape
    if n < 8 or min(channels, filters) < 4:
        return False
    P, Q = (len(axis.B) for axis in axes(X, windows, training))
    mixing = (channels * width + filters * windows.columns) * P * (Q + 8)
    plain = channels * filters * windows.rows * windows.columns * windows.size**2
    return bool(mixing + channels * filters * P * Q < plain)


def correlate_in_tiles(X: Array, windows: Windows, context: TwinContext) -> tuple[Array, Backward]:
    """X ∗ F over windows that are one apart."""
    down, across = axes(X, windows, context.mode.training)
    F, places = context.parameters["W"], (down.places, across.places)
    G = _both_axes(places, len(F)).astype(X.dtype)

    # Each place of a tile gets a small dense layer, from channels to filters: M = Uᵀ·V.
    U, V = context.mode.once(_mixed_kernels, F, places), _spread(X, down.B, across.B, places)

    def backward(dO: Array) -> Array:
        dM = _spread(dO, down.A.T, across.A.T, places)
        dU = products_with_transpose(V, dM)
        dF = context.gradients["W"].reshape(G.shape[1], -1)
        product(G.T.copy(), dU.reshape(len(G), -1), out=dF)
        if not context.needs_dx:
            return NO_GRADIENT
        latest = _mixed_kernels(F, places) if context.rescaled else U
        return _gather(_through(latest, dM), down.B.T, across.B.T)

    return _gather(_through(U.mT, V), down.A, across.A), backward


def _both_axes(places: tuple[int, int], k: int) -> Array:
    return np.kron(_evaluation(places[0], k), _evaluation(places[1], k))


def _mixed_kernels(F: Array, places: tuple[int, int]) -> Array:
    U = _mix(_both_axes(places, len(F)), F.reshape(len(F) ** 2, -1))
    return U.reshape(*places, *F.shape[2:])


def _mix(matrix: Array, rows: Array, bands: int = 1) -> Array:
    """matrix·rows, in that many bands of the result, each from the rows that it needs."""
    out = blank(rows, len(matrix), rows.shape[1])
    for band in np.array_split(np.arange(len(matrix)), bands):
        used = np.flatnonzero(matrix[band].any(axis=0)).tolist() or [0]
        made, read = slice(band[0], band[-1] + 1), slice(used[0], used[-1] + 1)
        product(matrix[made, read].astype(rows.dtype, "C"), rows[read], out[made])
    return out


def _by_tile(matrix: Array, places: int) -> Array:
    """With its rows tile by tile, which leaves its numbers in a band."""
    return matrix.reshape(places, -1, matrix.shape[1]).swapaxes(0, 1).reshape(matrix.shape)


def _spread(X: Array, down: Array, across: Array, places: tuple[int, int]) -> Array:
    """An image, mixed along both axes: (places, places, channels, all the tiles of all images)."""
    (height, channels, width, n), tiles = X.shape, len(down) // places[0]
    rows = _mix(_by_tile(down, places[0]), contiguous(X).reshape(height, -1), tiles)
    V = blank(X, places[0], channels, len(across), tiles, n)
    rows = rows.reshape(tiles, places[0], channels, width, n).swapaxes(0, 1)
    np.matmul(across.astype(X.dtype, "C"), rows.swapaxes(1, 2), out=V.swapaxes(2, 3))
    return V.reshape(places[0], channels, places[1], -1).swapaxes(1, 2)


def _through(U: Array, V: Array) -> Array:
    """U·V at every place, laid out as `_spread` gives it."""
    M = blank(V, V.shape[0], U.shape[2], V.shape[1], V.shape[3]).swapaxes(1, 2)
    np.matmul(U, V, out=M)
    return M


def _gather(M: Array, down: Array, across: Array) -> Array:
    """The way back from `_spread`'s layout to an image."""
    places, _, channels, _ = M.shape
    tiles = down.shape[1] // places
    M = M.swapaxes(1, 2).reshape(places, channels, across.shape[1], tiles, -1)
    rows = blank(M, tiles, places, channels, len(across), M.shape[4])
    np.matmul(across.astype(M.dtype, "C"), M.swapaxes(2, 3), out=rows.transpose(1, 2, 0, 3, 4))
    bands = min(tiles, len(down))
    image = _mix(_by_tile(down.T, places).T, rows.reshape(down.shape[1], -1), bands)
    return image.reshape(len(down), *rows.shape[2:])
