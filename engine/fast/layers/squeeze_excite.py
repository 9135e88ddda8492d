"""The twin of squeeze-and-excite. Its small network has an example in each column."""

import numpy as np

from ...nn.layer import Array, Backward
from ...nn.squeeze_excite import SqueezeExcite
from .context import TwinContext
from .layout import blank, constant, contiguous


def squeeze_excite(layer: SqueezeExcite, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    W1, b1, W2, b2 = (context.parameters[name] for name in ("W1", "b1", "W2", "b2"))
    x, share = contiguous(x), 1 / (x.shape[0] * x.shape[2])
    s = _sum_over_places(x) * share
    A = np.maximum(W1.T @ s + b1[:, None], 0)
    Z = W2.T @ A + b2[:, None]
    gate = _as_row(np.minimum(np.maximum(Z * (1 / 6) + 0.5, 0), 1), x)

    def backward(dy: Array) -> Array:
        dZ2 = _sum_over_places(contiguous(dy * x)) * (abs(Z) < 3) * (1 / 6)
        dZ1 = W2 @ dZ2 * (A > 0)
        np.matmul(A, dZ2.T, out=context.gradients["W2"])
        np.matmul(s, dZ1.T, out=context.gradients["W1"])
        context.gradients["b2"][:], context.gradients["b1"][:] = dZ2.sum(axis=1), dZ1.sum(axis=1)
        dx: Array = dy * gate + _as_row(W1 @ dZ1 * share, x)
        return dx

    return x * gate, backward


def _sum_over_places(x: Array) -> Array:
    """(channels, n)"""
    height, _, width, _ = x.shape
    row = (constant(1, (height,), x.dtype) @ x.reshape(height, -1)).reshape(x.shape[1:])
    total: Array = constant(1, (width,), x.dtype) @ row
    return total


def _as_row(values: Array, x: Array) -> Array:
    """(channels, n) repeated across the width, to broadcast over x in long runs."""
    row = blank(values, *x.shape[1:])
    row[...] = values[:, None]
    return row
