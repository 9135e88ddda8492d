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
    rows, columns = _tile(m, k, n, transposed=B.strides[-1] != B.itemsize)
    if rows < m and columns < n and n % LINE:  # many tiles will read B, so a copy pays
        B, uneven = spaced(out, *B.shape), B
        B[...] = uneven
    for down, A_tiles in _row_tiles(A, rows):
        for across, B_tiles in _row_tiles(B.mT, columns):
            grid = (*out.shape[:-2], *A_tiles.shape[-3:-1], *B_tiles.shape[-3:-1])
            tiles = out[..., down, across].reshape(grid).swapaxes(-2, -3)
            np.matmul(A_tiles[..., None, :, :], B_tiles.mT[..., None, :, :, :], out=tiles)
    return out


def summed_products(A: Array, B: Array) -> Array:
    """Σ_i A_i·B_iᵀ, for two stacks of matrices with long rows."""
    m, k = A.shape[-2:]
    tiles = A.reshape(*A.shape[:-2], -1, _short_tile(m, k, B.shape[-2]), k) @ B.mT[..., None, :, :]
    total: Array = tiles.sum(axis=0)
    return total.reshape(*A.shape[1:-1], -1)


def spaced(like: Array, *shape: int) -> Array:
    """A new array with rows an odd number of cache lines apart, so that none evicts the next."""
    lines = -(-shape[-1] // LINE) | 1
    return blank(like, *shape[:-1], lines * LINE)[..., : shape[-1]]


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
def _tile(m: int, k: int, n: int, transposed: bool) -> tuple[int, int]:
    """The rows and columns of the result to work out at a time."""
    if m * k * n <= SMALL or not _small_is_fast():
        return m, n
    if transposed:
        return SMALL // (max(k, 833) * n) // 4 * 4 or m, n
    if m <= 128:
        columns = SMALL // (m * k)
        if columns >= 32 and n % LINE == 0:
            return m, columns // 64 * 64 or 32
    if m > 128 and n <= 512:
        columns = min(n, 64 if k <= 300 else 32)
        if rows := SMALL // (k * columns) // 12 * 12:
            return rows, columns
    return (SMALL // (k * n) // 4 * 4 or m) if n % LINE == 0 else m, n


@cache
def _small_is_fast() -> bool:
    kernels = {library.get("architecture") for library in threadpool_info()}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})
