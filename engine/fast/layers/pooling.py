"""Twins of pooling: neighbouring rows are merged, and then neighbouring columns."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from ...nn.layer import Array, Backward
from ...nn.pooling import AveragePool, GlobalAveragePool, MaxPool
from .context import TwinContext
from .layout import blank, constant, contiguous, deinterleave, interleave

Unmerge = Callable[[Array, list[Array]], None]
"""Shares a gradient out among the arrays that were merged."""
Merge = Callable[[list[Array]], tuple[Array, Unmerge]]


def max_pool(layer: MaxPool, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    """In a tie the leftmost wins, and of those the top one."""
    return _pool(x, layer.size, _largest)


def average_pool(layer: AveragePool, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    return _pool(x, layer.size, _mean)


def global_average_pool(
    layer: GlobalAveragePool, x: Array, context: TwinContext
) -> tuple[Array, Backward]:
    height, _, width, _ = shape = x.shape
    share = 1 / (height * width)

    def backward(dy: Array) -> Array:
        dx = blank(dy, *shape)
        dx[0] = (dy.T * share)[:, None]
        dx[1:] = dx[0]
        return dx

    return (constant(1, (width,), x.dtype) @ x.sum(axis=0) * share).T, backward


def _pool(x: Array, s: int, merge: Merge) -> tuple[Array, Backward]:
    shape, x = x.shape, contiguous(x)
    height = shape[0] // s * s
    flat, share_rows = merge([x[i:height:s] for i in range(s)])
    y, share_columns = merge(list(deinterleave(flat, s)))

    def backward(dy: Array) -> Array:
        d_columns, dx = blank(dy, s, *dy.shape), blank(dy, *shape)
        share_columns(dy, list(d_columns))
        share_rows(interleave(d_columns, shape[2]), [dx[i:height:s] for i in range(s)])
        dx[height:] = 0
        return dx

    return y, backward


def _largest(parts: list[Array]) -> tuple[Array, Unmerge]:
    largest, wins = parts[0], []
    for part in parts[1:]:
        wins.append(part > largest)
        largest = np.maximum(largest, part)

    def share(left: Array, shares: list[Array]) -> None:
        for won, taken in zip(wins[::-1], shares[::-1], strict=False):
            np.multiply(left, won, out=taken)
            left = np.subtract(left, taken, out=shares[0])

    return largest, share


def _mean(parts: list[Array]) -> tuple[Array, Unmerge]:
    mean = reduce(np.add, parts)
    mean *= 1 / len(parts)

    def share(whole: Array, shares: list[Array]) -> None:
        for taken in shares:
            np.multiply(whole, 1 / len(parts), out=taken)

    return mean, share
