"""The fully connected layer, and the flattening that feeds it."""

from dataclasses import dataclass
from math import prod

import numpy as np

from ..fast.layers.layout import channel_sum
from ..fast.layers.matmul import product
from .layer import NO_GRADIENT, Array, Backward, Context, Layer, Parameter, Shape


@dataclass(frozen=True)
class Dense(Layer):
    """Every unit weighs every input.

    Z = x·W + b         x: (n, inputs)   W: (inputs, units)   b: (units,)
    dW = xᵀ·dZ          db = Σ_i dZ      dx = dZ·Wᵀ
    """

    kind = "dense"
    units: int = 128

    def __post_init__(self) -> None:
        self.require_whole("units", 1, 65_536)

    def output_shape(self, shape: Shape) -> Shape:
        return (self.units,)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {
            "W": Parameter((shape[0], self.units), "weight"),
            "b": Parameter((self.units,), "bias"),
        }

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        W, b = context.parameters["W"], context.parameters["b"]
        Z = product(x, W)
        Z += b

        def backward(dZ: Array) -> Array:
            product(x.T, dZ, out=context.gradients["W"])
            context.gradients["b"][:] = channel_sum(dZ)
            return product(dZ, W.T, out=np.empty_like(x)) if context.needs_dx else NO_GRADIENT

        return Z, backward


@dataclass(frozen=True)
class Flatten(Layer):
    """Lays a picture out as one row of numbers, in (height, width, channel) order."""

    kind = "flatten"

    def output_shape(self, shape: Shape) -> Shape:
        return (prod(shape),)

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        if x.ndim == 2:
            return x, lambda dy: dy
        height, channels, width, n = x.shape

        def backward(dy: Array) -> Array:
            return dy.T.reshape(height, width, channels, n).swapaxes(1, 2).copy()

        return x.swapaxes(1, 2).reshape(-1, n).T, backward
