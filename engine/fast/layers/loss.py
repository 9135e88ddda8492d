"""Twins of softmax and of JCE's gradient."""

import numpy as np

from ...nn.layer import Array


def softmax(Z: Array) -> Array:
    A = Z.copy(order="F")  # column by column, NumPy reduces short rows far faster
    A -= A.max(axis=1, keepdims=True)
    np.exp(A, out=A)
    A /= A.sum(axis=1, keepdims=True)
    return A


def jce_gradient(Z: Array, y: Array, n: int) -> Array:
    """n counts the whole batch, of which Z may be a part."""
    dZ: Array = np.subtract(softmax(Z), y, order="C")
    dZ /= n
    return dZ
