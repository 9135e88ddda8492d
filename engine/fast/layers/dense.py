"""Twins of the dense layer and of flattening."""

import numpy as np

from ...nn.dense import Dense, Flatten
from ...nn.layer import Array, Backward
from .context import NO_GRADIENT, TwinContext
from .layout import channel_sum
from .matmul import product, spaced_copy, wants_spacing


def dense(layer: Dense, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    W, b = context.parameters["W"], context.parameters["b"]
    Z = product(x, context.mode.once(spaced_copy, W) if wants_spacing(len(x), W) else W)
    Z += b

    def backward(dZ: Array) -> Array:
        product(x.T, dZ, out=context.gradients["W"])
        context.gradients["b"][:] = channel_sum(dZ)
        return product(dZ, W.T, out=np.empty_like(x)) if context.needs_dx else NO_GRADIENT

    return Z, backward


def flatten(layer: Flatten, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    if x.ndim == 2:
        return x, lambda dy: dy
    height, channels, width, n = x.shape

    def backward(dy: Array) -> Array:
        return dy.T.reshape(height, width, channels, n).swapaxes(1, 2).copy()

    return x.swapaxes(1, 2).reshape(-1, n).T, backward
