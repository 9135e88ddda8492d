"""Matrix products, fed to BLAS in the way that it takes fastest. `product(A, B)` is `A @ B`."""

import ctypes
from functools import cache, lru_cache
from math import prod
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

from .layer import Array, Shape

SMALL = 1_000_000
"""Up to this many multiplications, OpenBLAS on AVX-512 skips its copying, and is 25% faster."""


def empty(shape: Shape, dtype: np.dtype[Any]) -> Array:
    """np.empty, starting on a cache line so that no vector load straddles two."""
    memory = np.empty(prod(shape) * dtype.itemsize + 64, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))
    return np.ndarray(shape, dtype, memory, -address % 64)


def product(A: Array, B: Array, out: Array | None = None) -> Array:
    """A·B for a matrix A and one matrix B or a stack of them, in tiles where those are faster."""
    (m, k), n = A.shape, B.shape[-1]
    if out is None:
        out = empty((*B.shape[:-2], m, n), B.dtype)
    rows, columns = _tile(m, k, n) if B.strides[-1] == B.itemsize else (m, n)
    stack = B.shape[:-2]
    if columns < n:
        B_tiles = B.reshape(*stack, k, -1, columns).swapaxes(-2, -3)
        np.matmul(A, B_tiles, out=out.reshape(*stack, m, -1, columns).swapaxes(-2, -3))
    elif rows < m:
        whole = m // rows * rows
        tiles = out[..., :whole, :].reshape(*stack, -1, rows, n)
        np.matmul(A[:whole].reshape(-1, rows, k), B[..., None, :, :], out=tiles)
        if whole < m:
            np.matmul(A[whole:], B, out=out[..., whole:, :])
    else:
        np.matmul(A, B, out=out)
    return out


def summed_products(A: Array, B: Array, out: Array) -> None:
    """out = Σ_i A_i·B_iᵀ, for two stacks of matrices with long rows."""
    count, m, k = A.shape
    tiles = A.reshape(count, -1, _short_tile(m, k, B.shape[1]), k) @ B.swapaxes(1, 2)[:, None]
    tiles.reshape(count, *out.shape).sum(axis=0, out=out)


@lru_cache(1024)
def _short_tile(m: int, k: int, n: int) -> int:
    """With B transposed, the quick way also needs a result of at most 1,200 numbers."""
    fitting = [
        rows for rows in range(24, m + 1) if m % rows == 0 and rows * n * max(k, 833) <= SMALL
    ]
    return max(fitting, default=m) if _small_is_fast() else m


@lru_cache(1024)
def _tile(m: int, k: int, n: int) -> tuple[int, int]:
    """The rows and columns of the result to work out at a time."""
    if m * k * n > SMALL and n % 16 == 0 and _small_is_fast():
        for columns in (64, 32):
            if n % columns == 0 and m * k * columns <= SMALL and m <= 128:
                return m, columns
        if rows := SMALL // (k * n) // 4 * 4:
            return rows, n
    return m, n


@cache
def _small_is_fast() -> bool:
    kernels = {library.get("architecture") for library in threadpool_info()}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})
