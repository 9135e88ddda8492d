"""The k×k windows of an image, which convolution and pooling both look through."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .layer import Array, Shape


def im2col(X: Array, k: int, stride: int) -> Array:
    """Every window of X, `stride` apart: (n, rows, columns, k, k, channels)."""
    windows = sliding_window_view(X, (k, k), axis=(1, 2))[:, ::stride, ::stride]
    return windows.transpose(0, 1, 2, 4, 5, 3)


def col2im(dP: Array, shape: Shape, stride: int) -> Array:
    """dX for P = im2col(X): each pixel adds up the gradients of all its copies."""
    _, rows, columns, k, _, _ = dP.shape
    dX = np.zeros(shape, dP.dtype)
    for i in range(k):
        for j in range(k):
            down = slice(i, i + rows * stride, stride)
            across = slice(j, j + columns * stride, stride)
            dX[:, down, across] += dP[:, :, :, i, j]
    return dX
