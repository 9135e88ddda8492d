"""Matrix products, fed to BLAS in the way that it takes fastest. `product(A, B)` is `A @ B`."""

from functools import cache

import numpy as np
from threadpoolctl import threadpool_info

from ...nn.layer import Array
from .layout import blank

SMALL = 1_000_000
"""Up to this many multiplications, OpenBLAS on AVX-512 skips its copying, and is 25% faster."""
LINE = 16
"""Numbers in a cache line. Rows that start on one are read faster."""


def product(A: Array, B: Array, out: Array | None = None) -> Array:
    """A·B, in tiles where those are faster. B may be a stack of matrices, and then A too."""
    (m, k), n = A.shape[-2:], B.shape[-1]
    if out is None:
        out = blank(B, *B.shape[:-2], m, n) if B.ndim > 2 else blank(A, m, n)
    transposed, even = B.strides[-1] != B.itemsize, B.strides[-2] % (LINE * B.itemsize) == 0
    rows, columns = _tile(m, k, n, transposed, even)
    if rows < m and columns < n and not even:  # many tiles will read B, so a copy pays
        B = spaced_copy(B, out)
    for down, A_tiles in _row_tiles(A, rows):
        for across, B_tiles in _row_tiles(B.mT, columns):
            grid = (*out.shape[:-2], *A_tiles.shape[-3:-1], *B_tiles.shape[-3:-1])
            tiles = out[..., down, across].reshape(grid).swapaxes(-2, -3)
            np.matmul(A_tiles[..., None, :, :], B_tiles.mT[..., None, :, :, :], out=tiles)
    return out


def products_with_transpose(A: Array, B: Array) -> Array:
    """A_i·B_iᵀ, for two stacks of matrices with long rows."""
    (*stack, m, k), n = A.shape, B.shape[-2]
    out, tiles = blank(A, *stack, m, n), (*stack, -1, _short_tile(m, k, n))
    np.matmul(A.reshape(*tiles, k), B.mT[..., None, :, :], out=out.reshape(*tiles, n))
    return out


def spaced_copy(B: Array, like: Array | None = None) -> Array:
    """With rows an odd number of cache lines apart, so that none evicts the next."""
    n = B.shape[-1]
    copy = blank(B if like is None else like, *B.shape[:-1], (-(-n // LINE) | 1) * LINE)[..., :n]
    copy[...] = B
    return copy


def wants_spacing(m: int, B: Array) -> bool:
    """Whether `product` would be quicker with a spaced copy of B, if that came free."""
    return bool(B.shape[1] % LINE) and _tile(m, *B.shape, False, True)[1] < B.shape[1]


def _row_tiles(A: Array, size: int) -> list[tuple[slice, Array]]:
    """A's rows as a stack of tiles, and those left over as a stack of one."""
    m, k = A.shape[-2:]
    whole = m // size * size
    parts = [(slice(whole), size), (slice(whole, m), m - whole)]
    stack = A.shape[:-2]
    return [(p, A[..., p, :].reshape(*stack, -1, rows, k)) for p, rows in parts if 0 < rows <= m]


@cache
def _short_tile(m: int, k: int, n: int) -> int:
    """With B transposed, the quick way also needs a result of at most 1,200 numbers."""
    fitting = [
        rows for rows in range(16, m + 1) if m % rows == 0 and rows * n * max(k, 833) <= SMALL
    ]
    return max(fitting, default=m) if _small_is_fast() else m


@cache
def _tile(m: int, k: int, n: int, transposed: bool, even: bool) -> tuple[int, int]:
    """The rows and columns of the result to work out at a time. `even` rows of B start on lines."""
    if m * k * n <= SMALL or not _small_is_fast():
        return m, n
    if transposed:
        return SMALL // (max(k, 833) * n) // 4 * 4 or m, n
    if m <= 128 and even and (columns := SMALL // (m * k)) >= 32:
        return m, columns // 64 * 64 or 32
    if n <= 512 and (m > 128 or (even and (n % LINE or SMALL // (k * n) < 4))):
        columns = min(n, 64 if k <= 300 else 32)
        rows = SMALL // (k * columns)
        return rows // 12 * 12 or rows // 4 * 4 or m, columns if rows >= 4 else n
    return (SMALL // (k * n) // 4 * 4 or m) if even else m, n


@cache
def _small_is_fast() -> bool:
    kernels = {library.get("architecture") for library in threadpool_info()}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})
