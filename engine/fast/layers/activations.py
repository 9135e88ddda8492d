"""Twins of the element-wise layers, in the fewest passes over memory."""

import numpy as np

from ...nn.activations import HardSwish, LeakyReLU, ReLU, Sigmoid, Tanh
from ...nn.dropout import Dropout
from ...nn.layer import Array, Backward
from .context import TwinContext
from .layout import constant


def sigmoid(layer: Sigmoid, Z: Array, context: TwinContext) -> tuple[Array, Backward]:
    """A = ½ + ½·tanh(Z/2), which is quicker than e^−Z and a division."""
    A = np.tanh(Z * 0.5) * 0.5 + 0.5
    return A, lambda dA: (1 - A) * A * dA


def tanh(layer: Tanh, Z: Array, context: TwinContext) -> tuple[Array, Backward]:
    A = np.tanh(Z)
    return A, lambda dA: (1 - np.square(A)) * dA


def relu(layer: ReLU, Z: Array, context: TwinContext) -> tuple[Array, Backward]:
    A = np.maximum(Z, _like(Z, 0))
    is_open = A > 0
    return A, lambda dA: dA * is_open


def leaky_relu(layer: LeakyReLU, Z: Array, context: TwinContext) -> tuple[Array, Backward]:
    A = np.maximum(Z, layer.slope * Z)
    return A, lambda dA: layer.slope * dA + (1 - layer.slope) * dA * (A > 0)


def hard_swish(layer: HardSwish, Z: Array, context: TwinContext) -> tuple[Array, Backward]:
    h = np.minimum(np.maximum(Z * (1 / 6) + 0.5, _like(Z, 0)), _like(Z, 1))
    return Z * h, lambda dA: (Z * (1 / 6) * (abs(Z) < 3) + h) * dA


def dropout(layer: Dropout, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    if not context.mode.training:
        return x, lambda dy: dy
    kind = np.uint8 if layer.rate * 256 % 1 == 0 else np.uint16
    lowest = round(layer.rate * (np.iinfo(kind).max + 1))
    mask = (context.mode.draws(x.shape, kind) >= lowest).astype(x.dtype)
    mask *= 1 / (1 - layer.rate)
    return x * mask, lambda dy: dy * mask


def _like(Z: Array, value: int) -> Array:
    """That value, as large as one row of an image or as all of a flat batch."""
    return constant(value, Z.shape[1:] if Z.ndim == 4 else Z.shape, Z.dtype)
