"""Update rules: each turns a gradient g into the step that is subtracted from the weights.

Their memory of earlier gradients is plain arrays, `moments`, which start at zero. t counts steps
from 1. The constants are those of Keras, so that the two can be compared.
"""

from dataclasses import dataclass
from math import sqrt
from typing import ClassVar

import numpy as np

from .layer import Array

EPSILON = 1e-7


@dataclass(frozen=True)
class Optimizer:
    """β1 is how slowly the average gradient forgets, and β2 the average squared gradient."""

    moment_count: ClassVar[int] = 0
    settings: ClassVar[tuple[str, ...]] = ()
    """The settings of a run that matter to this rule."""
    beta1: float = 0.9
    beta2: float = 0.999

    def step(self, g: Array, moments: Array, alpha: float, t: int) -> Array:
        raise NotImplementedError


class GradientDescent(Optimizer):
    """step = α·g"""

    def step(self, g: Array, moments: Array, alpha: float, t: int) -> Array:
        step: Array = alpha * g
        return step


class Momentum(Optimizer):
    """step = m, where m ← β1·m + α·g"""

    moment_count = 1
    settings = ("beta1",)

    def step(self, g: Array, moments: Array, alpha: float, t: int) -> Array:
        (m,) = moments
        m[:] = self.beta1 * m + alpha * g
        return np.array(m)


class RMSprop(Optimizer):
    """step = α·g / √(v + ε), where v ← β2·v + (1 − β2)·g²"""

    moment_count = 1
    settings = ("beta2",)

    def step(self, g: Array, moments: Array, alpha: float, t: int) -> Array:
        (v,) = moments
        v[:] = self.beta2 * v + (1 - self.beta2) * g**2
        step: Array = alpha * g / np.sqrt(v + EPSILON)
        return step


class Adam(Optimizer):
    """step = α·√(1 − β2ᵗ)/(1 − β1ᵗ) · m / (√v + ε)

    m ← β1·m + (1 − β1)·g       v ← β2·v + (1 − β2)·g²

    The factor after α makes up for the start at zero, which leaves m and v too small at first.
    """

    moment_count = 2
    settings: ClassVar[tuple[str, ...]] = ("beta1", "beta2")

    def step(self, g: Array, moments: Array, alpha: float, t: int) -> Array:
        m, v = moments
        m[:] = self.beta1 * m + (1 - self.beta1) * g
        v[:] = self.beta2 * v + (1 - self.beta2) * g**2
        correction = sqrt(1 - self.beta2**t) / (1 - self.beta1**t)
        step: Array = alpha * correction * m / (np.sqrt(v) + EPSILON)
        return step


class AdamW(Adam):
    """Adam, after shrinking the weights directly: W ← W − α·decay·W"""

    settings = ("beta1", "beta2", "weight_decay")


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgd": GradientDescent,
    "momentum": Momentum,
    "rmsprop": RMSprop,
    "adam": Adam,
    "adamw": AdamW,
}
