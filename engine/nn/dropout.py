"""Dropout: training with units missing, so that none can be relied on."""

from dataclasses import dataclass

from .layer import Array, Backward, Context, Layer


@dataclass(frozen=True)
class Dropout(Layer):
    """Switches a random share of its inputs off, in training only.

    y = x ∘ mask        mask: 0 with probability `rate`, else 1/(1 − rate), which keeps the mean
    dx = dy ∘ mask
    """

    kind = "dropout"
    elementwise = True
    rate: float = 0.25

    def __post_init__(self) -> None:
        if not isinstance(self.rate, float | int) or not 0 <= self.rate <= 0.99:
            raise ValueError(f"rate must be from 0 to 0.99, not {self.rate}")

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        if not context.training:
            return x, lambda dy: dy
        kept = context.rng.random(x.shape) >= self.rate
        mask = kept.astype(x.dtype) / (1 - self.rate)
        y = x * mask

        def backward(dy: Array) -> Array:
            dx: Array = dy * mask
            return dx

        return y, backward
