"""Dropout: training with units missing, so that none can be relied on."""

from dataclasses import dataclass

import numpy as np

from .layer import Array, Backward, Context, Layer


@dataclass(frozen=True)
class Dropout(Layer):
    """Switches a random share of its inputs off, in training only.

    y = x ∘ mask        mask: 0 with probability `rate`, else 1/(1 − rate), which keeps the mean
    dx = dy ∘ mask
    """

    kind = "dropout"
    rate: float = 0.25

    def __post_init__(self) -> None:
        if not isinstance(self.rate, float | int) or not 0 <= self.rate <= 0.99:
            raise ValueError(f"rate must be from 0 to 0.99, not {self.rate}")

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        if not context.mode.training:
            return x, lambda dy: dy
        # One 64-bit draw makes four 16-bit ones: a quarter of the cost of rng.random.
        draws = context.mode.random_bits(x.size // 4 + 1).view(np.uint16)
        mask = (draws[: x.size] >= round(self.rate * 2**16)).astype(x.dtype).reshape(x.shape)
        mask *= 1 / (1 - self.rate)
        return x * mask, lambda dy: dy * mask
