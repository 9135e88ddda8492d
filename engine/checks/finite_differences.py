"""Checking a backward pass by nudging what went into the forward pass, and seeing what comes out.

With f = Σ y ∘ dy, the backward pass claims to give the gradient of f. So along a direction v:

    gradient · v  ≈  (f(θ + h·v) − f(θ − h·v)) / 2h

A random direction tests every number of an array at once, so the cost is a few forward passes for
each array, however large.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from ..nn.layer import Array
from ..nn.loss import jce, jce_gradient
from .samples import Arrays, Sample, relative_errors

TOLERANCE = 1e-6
DIRECTIONS = 4
NUDGES = 1e-4 / 3.0 ** np.arange(7)
"""h. The next is tried until two in a row agree, which they do not across a kink such as ReLU's."""
AGREEMENT = 1e-8


def finite_difference_errors(sample: Sample) -> dict[str, float]:
    """The relative error of dx, and of each parameter's gradient."""
    rng = np.random.default_rng(0)
    with same_random_numbers():
        gradients = sample.by_definition()
    claimed: Arrays = {}
    measured: Arrays = {}
    for name in ("x", *sample.learned):
        directions = [_direction(gradients[f"d{name}"], rng) for _ in range(DIRECTIONS)]
        claimed[f"d{name}"] = np.array([np.vdot(gradients[f"d{name}"], v) for v in directions])
        measured[f"d{name}"] = np.array([_slope(sample, name, v) for v in directions])
    # Rounding in y, divided by h, blurs a measured slope by about this much.
    blur = np.finfo(float).eps * np.linalg.norm(gradients["y"]) / NUDGES[1]
    return relative_errors(claimed, measured, floor=float(8 * blur / TOLERANCE))


def loss_errors(y: Array) -> dict[str, float]:
    """The same for the gradient of JCE itself."""
    rng, h = np.random.default_rng(0), NUDGES[0]
    Z = rng.standard_normal(y.shape)
    directions = [_direction(Z, rng) for _ in range(DIRECTIONS)]
    claimed = [np.vdot(jce_gradient(Z, y), v) for v in directions]
    measured = [(jce(Z + h * v, y) - jce(Z - h * v, y)) / (2 * h) for v in directions]
    return relative_errors({"dZ": np.array(claimed)}, {"dZ": np.array(measured)})


@contextmanager
def same_random_numbers() -> Iterator[None]:
    """For a layer that calls `np.random` in place of `context.rng`."""
    state = np.random.get_state()
    np.random.seed(0)
    try:
        yield
    finally:
        np.random.set_state(state)


def _direction(like: Array, rng: np.random.Generator) -> Array:
    v: Array = np.asarray(rng.standard_normal(like.shape))
    return np.asarray(v / np.linalg.norm(v))


def _slope(sample: Sample, name: str, v: Array) -> float:
    """The gradient under test has no say in which nudge is trusted."""

    def output(h: float) -> Array:
        with same_random_numbers():
            return sample.moved(name, h * v).output()

    slopes = (float(np.vdot(output(h) - output(-h), sample.dy) / (2 * h)) for h in NUDGES)
    best = (np.inf, np.nan)
    for coarse, fine in pairwise(slopes):
        best = min(best, (abs(coarse - fine), fine))
        if best[0] <= AGREEMENT * max(abs(fine), 1):
            break
    return best[1]
