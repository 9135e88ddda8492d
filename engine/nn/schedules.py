"""Learning-rate schedules: what α is multiplied by when the share t of a cycle is done."""

from collections.abc import Callable

import numpy as np

from .layer import Array

SCHEDULES: dict[str, Callable[[Array], Array]] = {
    "constant": np.ones_like,
    # Falls to a fifth at 60% of the way, and again at 85%.
    "step": lambda t: 0.2 ** np.digitize(t, [0.6, 0.85]),
    "cosine": lambda t: (1 + np.cos(np.pi * t)) / 2,
    # A triangle: up over the first quarter, then down to nothing.
    "one-cycle": lambda t: np.interp(t, [0, 0.25, 1], [0.04, 1, 0]),
}
