"""The fully connected layer, and the flattening that feeds it."""

from dataclasses import dataclass
from math import prod

from .layer import Array, Backward, Context, Layer, Parameter, Shape


@dataclass(frozen=True)
class Dense(Layer):
    """Every unit weighs every input.

    Z = x·W + b         x: (n, inputs)   W: (inputs, units)   b: (units,)
    dW = xᵀ·dZ          db = Σ_i dZ      dx = dZ·Wᵀ
    """

    kind = "dense"
    needs_row = True
    width_field = "units"
    units: int = 128

    def __post_init__(self) -> None:
        self.require_whole("units", 1, 65_536)

    def output_shape(self, shape: Shape) -> Shape:
        return (self.units,)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {"W": Parameter((shape[0], self.units)), "b": Parameter((self.units,), "bias")}

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        W, b = context.parameters["W"], context.parameters["b"]
        Z = x @ W + b

        def backward(dZ: Array) -> Array:
            context.gradients["W"] = x.T @ dZ
            context.gradients["b"] = dZ.sum(axis=0)
            dx: Array = dZ @ W.T
            return dx

        return Z, backward


@dataclass(frozen=True)
class Flatten(Layer):
    """Lays an image out as one row of numbers, in (height, width, channel) order."""

    kind = "flatten"

    def output_shape(self, shape: Shape) -> Shape:
        return (prod(shape),)

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        y = x.reshape(len(x), prod(x.shape[1:]))

        def backward(dy: Array) -> Array:
            return dy.reshape(x.shape)

        return y, backward
