"""Gradient descent on a neuron with one weight and one bias, whose whole JCE can be drawn."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..nn.layer import Array
from ..nn.loss import jce, jce_gradient, targets
from ..nn.optimizers import GradientDescent
from .worked import Worked, fill

X = np.array([-2, -1.5, -1, -0.5, 0.5, 1, 2, 3])
Y = targets(np.array([0, 0, 1, 0, 1, 0, 1, 1]), 2)
"""The classes overlap, so that the surface has a lowest point."""
START = (-2.0, 3.0)
RATES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 15.0)
STEPS = 20
AXIS = np.linspace(-6, 8, 57)


@dataclass(frozen=True, eq=False)
class Descent:
    alpha: float
    path: Array
    """(w, b) at the start and after each step."""
    gradients: Array
    losses: Array

    @property
    def verdict(self) -> str:
        if (np.diff(self.losses) > 1e-6).any():
            return "Too long: the steps jump across the valley, and some make JCE worse."
        if self.losses[-1] > surface().min() + 0.01:
            return f"Too short: every step helps, but {STEPS} do not reach the bottom."
        return "About right: it settles at the bottom."

    def worked(self, step: int) -> list[Worked]:
        """The step that leads from path[step] to the next. A large α magnifies rounding."""
        rows = zip("wb", self.path[step], self.gradients[step], self.path[step + 1], strict=True)
        return [
            Worked(f"new {name}", fill("{} − {} × {}", old, self.alpha, slope, decimals=6), new)
            for name, old, slope, new in rows
        ]


def descend(alpha: float) -> Descent:
    path, gradients = [np.array(START)], []
    for t in range(1, STEPS + 1):
        dz = jce_gradient(_scores(*path[-1]), Y)[:, 1]
        gradients.append(np.array([X @ dz, dz.sum()]))
        path.append(path[-1] - GradientDescent().step(gradients[-1], np.empty(0), alpha, t))
    losses = [jce(_scores(*theta), Y) for theta in path]
    return Descent(alpha, np.array(path), np.array(gradients), np.array(losses))


@cache
def surface() -> Array:
    """JCE, with b down the rows and w along them, both over AXIS."""
    return np.array([[jce(_scores(w, b), Y) for w in AXIS] for b in AXIS])


def _scores(w: float, b: float) -> Array:
    """The first class always scores 0."""
    return np.stack([np.zeros_like(X), w * X + b], axis=1)
