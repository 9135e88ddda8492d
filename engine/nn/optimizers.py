"""Update rules: each turns a gradient g into the step that is subtracted from the weights.

The rules work on flat vectors, in place, since a pass over memory costs more than the sums in
it. Their memory of earlier gradients is plain arrays, `moments`, which start at zero. t counts
steps from 1. The constants are those of Keras, so that the two can be compared.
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

    def to_step(self, g: Array, moments: Array, alpha: float, t: int) -> None:
        raise NotImplementedError


class GradientDescent(Optimizer):
    """step = α·g"""

    def to_step(self, g: Array, moments: Array, alpha: float, t: int) -> None:
        g *= alpha


class Momentum(Optimizer):
    """step = m, where m ← β1·m + α·g"""

    moment_count = 1
    settings = ("beta1",)

    def to_step(self, g: Array, moments: Array, alpha: float, t: int) -> None:
        m = moments[0]
        m *= self.beta1
        g *= alpha
        m += g
        g[:] = m


class RMSprop(Optimizer):
    """step = α·g / √(v + ε), where v ← β2·v + (1 − β2)·g²"""

    moment_count = 1
    settings = ("beta2",)

    def to_step(self, g: Array, moments: Array, alpha: float, t: int) -> None:
        v = moments[0]
        v *= self.beta2
        v += (1 - self.beta2) * g * g
        g /= np.sqrt(v + EPSILON)
        g *= alpha


class Adam(Optimizer):
    """step = α·√(1 − β2ᵗ)/(1 − β1ᵗ) · m / (√v + ε)

    m ← β1·m + (1 − β1)·g       v ← β2·v + (1 − β2)·g²

    Keeping M = m/(1 − β1) and V = v/(1 − β2) instead moves two passes into the constants.
    """

    moment_count = 2
    settings: ClassVar[tuple[str, ...]] = ("beta1", "beta2")

    def to_step(self, g: Array, moments: Array, alpha: float, t: int) -> None:
        M, V = moments[0], moments[1]
        M *= self.beta1
        M += g
        V *= self.beta2
        V += np.square(g, out=g)
        root = sqrt(1 - self.beta2)
        np.sqrt(V, out=g)
        g += EPSILON / root
        np.divide(M, g, out=g)
        g *= alpha * sqrt(1 - self.beta2**t) / (1 - self.beta1**t) * (1 - self.beta1) / root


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
