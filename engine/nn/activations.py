"""Element-wise functions. Each has its derivative right below its value."""

from dataclasses import dataclass

import numpy as np

from ..fast.layers.layout import constant
from .layer import Array, Backward, Context, Layer


@dataclass(frozen=True)
class Activation(Layer):
    """A function that never falls as its input grows, so max pooling may go before it."""


@dataclass(frozen=True)
class Sigmoid(Activation):
    """Squashes to 0..1.

    A = 1 / (1 + e^−Z) = ½ + ½·tanh(Z/2), a form that cannot overflow
    dZ = dA ∘ A ∘ (1 − A)
    """

    kind = "sigmoid"

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        A = Z * 0.5
        np.tanh(A, out=A)
        A *= 0.5
        A += 0.5

        def backward(dA: Array) -> Array:
            dZ: Array = 1 - A
            dZ *= A
            dZ *= dA
            return dZ

        return A, backward


@dataclass(frozen=True)
class Tanh(Activation):
    """Squashes to −1..1.

    A = tanh(Z)
    dZ = dA ∘ (1 − A²)
    """

    kind = "tanh"

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        A = np.tanh(Z)
        return A, lambda dA: dA * (1 - A * A)


@dataclass(frozen=True)
class ReLU(Activation):
    """Keeps what is positive.

    A = max(Z, 0)
    dZ = dA where Z > 0, else 0
    """

    kind = "relu"

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        A = np.maximum(Z, constant(0, Z.shape[Z.ndim // 4 :], Z.dtype))
        is_open = A > 0
        return A, lambda dA: dA * is_open


@dataclass(frozen=True)
class LeakyReLU(Activation):
    """A ReLU that lets a little through below zero, so that its units cannot die.

    A = max(Z, slope·Z)
    dZ = dA where Z > 0, else slope·dA
    """

    kind = "leaky-relu"
    slope: float = 0.1

    def __post_init__(self) -> None:
        if not isinstance(self.slope, float | int) or not 0 <= self.slope < 1:
            raise ValueError(f"slope must be at least 0 and below 1, not {self.slope}")

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        A = np.maximum(Z, self.slope * Z)
        return A, lambda dA: self.slope * dA + (1 - self.slope) * dA * (A > 0)
