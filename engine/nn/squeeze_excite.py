"""Squeeze-and-excite: a small network that decides how loud each channel should be."""

from dataclasses import dataclass

import numpy as np

from .activations import hard_sigmoid
from .layer import Array, Backward, Context, Layer, Parameter, Shape


@dataclass(frozen=True)
class SqueezeExcite(Layer):
    """Turns each channel up or down, by what the whole picture holds.

    s = the mean of each channel    A = relu(s·W1 + b1)     gate = h(A·W2 + b2)
    y = x ∘ gate                    h: the hard sigmoid     W1: (channels, units)

    x reaches y by two paths, so dx has two terms: dy ∘ gate, and ds/(height·width).
    """

    kind = "squeeze-excite"
    needs_picture = True
    units: int = 8

    def __post_init__(self) -> None:
        self.require_whole("units", 1, 4096)

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {
            "W1": Parameter((shape[2], self.units)),
            "b1": Parameter((self.units,), "bias"),
            "W2": Parameter((self.units, shape[2])),
            "b2": Parameter((shape[2],), "bias"),
        }

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        W1, b1, W2, b2 = (context.parameters[name] for name in ("W1", "b1", "W2", "b2"))
        _, height, width, _ = x.shape
        s = x.mean(axis=(1, 2))
        A = np.maximum(s @ W1 + b1, 0)
        gate, slope = hard_sigmoid(A @ W2 + b2)
        y = x * gate[:, None, None]

        def backward(dy: Array) -> Array:
            dZ2 = (dy * x).sum(axis=(1, 2)) * slope
            dZ1 = dZ2 @ W2.T * (A > 0)
            context.gradients["W2"], context.gradients["b2"] = A.T @ dZ2, dZ2.sum(axis=0)
            context.gradients["W1"], context.gradients["b1"] = s.T @ dZ1, dZ1.sum(axis=0)
            ds = dZ1 @ W1.T
            dx: Array = dy * gate[:, None, None] + ds[:, None, None] / (height * width)
            return dx

        return y, backward
