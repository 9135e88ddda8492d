"""Bringing raw inputs near to zero, where a network learns best."""

from dataclasses import dataclass

import numpy as np

from .layer import Array


@dataclass(frozen=True)
class Scaling:
    """x = (raw − mean) / deviation, for each channel or feature. By default, pixels to 0..1.

    The two figures come from the training examples alone, and are then used for all others.
    """

    mean: tuple[float, ...] = (0.0,)
    deviation: tuple[float, ...] = (255.0,)

    def __call__(self, raw: Array, dtype: type = np.float32) -> Array:
        return (raw.astype(dtype) - np.array(self.mean, dtype)) / np.array(self.deviation, dtype)
