"""Element-wise functions. Each has its derivative right below its value."""

from dataclasses import dataclass

import numpy as np

from .layer import Array, Backward, Context, Layer


@dataclass(frozen=True)
class Sigmoid(Layer):
    """Squashes to 0..1.

    A = 1 / (1 + e^−Z)
    dZ = dA ∘ A ∘ (1 − A)
    """

    kind = "sigmoid"
    elementwise = True
    output_range = (0, 1)

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        with np.errstate(over="ignore"):  # e^−Z may reach ∞, and A is then rightly 0
            A = 1 / (1 + np.exp(-Z))

        def backward(dA: Array) -> Array:
            dZ: Array = dA * A * (1 - A)
            return dZ

        return A, backward


@dataclass(frozen=True)
class Tanh(Layer):
    """Squashes to −1..1.

    A = tanh(Z)
    dZ = dA ∘ (1 − A²)
    """

    kind = "tanh"
    elementwise = True
    output_range = (-1, 1)

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        A = np.tanh(Z)

        def backward(dA: Array) -> Array:
            dZ: Array = dA * (1 - A**2)
            return dZ

        return A, backward


@dataclass(frozen=True)
class ReLU(Layer):
    """Keeps what is positive.

    A = max(Z, 0)
    dZ = dA where Z > 0, else 0
    """

    kind = "relu"
    elementwise = True
    output_range = (0, np.inf)

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        A = np.maximum(Z, 0)

        def backward(dA: Array) -> Array:
            dZ: Array = dA * (Z > 0)
            return dZ

        return A, backward


@dataclass(frozen=True)
class LeakyReLU(Layer):
    """A ReLU that lets a little through below zero, so that its units cannot die.

    A = Z where Z > 0, else slope·Z
    dZ = dA where Z > 0, else slope·dA
    """

    kind = "leaky-relu"
    elementwise = True
    slope: float = 0.1

    def __post_init__(self) -> None:
        if not isinstance(self.slope, float | int) or not 0 <= self.slope < 1:
            raise ValueError(f"slope must be at least 0 and below 1, not {self.slope}")

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        A = np.where(Z > 0, Z, self.slope * Z)

        def backward(dA: Array) -> Array:
            dZ: Array = np.where(Z > 0, dA, self.slope * dA)
            return dZ

        return A, backward


def hard_sigmoid(Z: Array) -> tuple[Array, Array]:
    """A straight ramp from 0 at Z = −3 to 1 at Z = 3, and its slope."""
    return np.clip(Z / 6 + 0.5, 0, 1), (abs(Z) < 3).astype(Z.dtype) / 6


@dataclass(frozen=True)
class HardSwish(Layer):
    """A ReLU with a rounded corner, which dips a little below zero.

    A = Z ∘ h(Z)        h: the hard sigmoid
    dZ = dA ∘ (h(Z) + Z ∘ h′(Z))
    """

    kind = "hard-swish"
    elementwise = True

    def forward(self, Z: Array, context: Context) -> tuple[Array, Backward]:
        h, slope = hard_sigmoid(Z)
        A = Z * h

        def backward(dA: Array) -> Array:
            dZ: Array = dA * (h + Z * slope)
            return dZ

        return A, backward
