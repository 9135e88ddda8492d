"""Temperature scaling: making "90% sure" come true nine times in ten."""

import numpy as np

from .layer import Array
from .loss import softmax


def fit_temperature(Z: Array, labels: Array) -> float:
    """The T in 0.2..10 for which softmax(Z/T) has the lowest JCE. It changes no answer.

    JCE is convex in s = 1/T, with slope mean(Σ_k A_k·Z_k − Z_label), so halving the range
    towards the side where the slope changes sign finds the lowest point.
    """
    right = Z[np.arange(len(Z)), labels].mean()
    low, high = 0.1, 5.0
    for _ in range(10):
        s = (low * high) ** 0.5
        slope = (softmax(Z * s) * Z).sum() / len(Z) - right
        low, high = (low, s) if slope > 0 else (s, high)
    return float((low * high) ** -0.5)
