"""Starting weights: random normal numbers, whose spread is all that the schemes differ in."""

from collections.abc import Callable
from math import prod, sqrt

import numpy as np

from .layer import Array, Shape

INITIALISATIONS: dict[str, Callable[[int, int], float]] = {
    "he": lambda fan_in, fan_out: sqrt(2 / fan_in),
    "glorot": lambda fan_in, fan_out: sqrt(2 / (fan_in + fan_out)),
    "normal": lambda fan_in, fan_out: 1.0,
    "zeros": lambda fan_in, fan_out: 0.0,
}
"""The standard deviation, from how many inputs feed a unit and how many units an input feeds."""


def draw_weights(scheme: str, shape: Shape, rng: np.random.Generator) -> Array:
    """Weights shaped (inputs, units) or (kernel, kernel, channels, filters)."""
    deviation = INITIALISATIONS[scheme](prod(shape[:-1]), prod(shape[:-2] + shape[-1:]))
    return deviation * rng.standard_normal(shape, np.float32)
