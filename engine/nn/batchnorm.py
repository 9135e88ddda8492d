"""Batch normalisation: the one layer in which a batch's images affect one another."""

from dataclasses import dataclass

import numpy as np

from ..fast.layers.layout import channel_sum, contiguous, per_channel
from .layer import Array, Backward, Context, Layer, Parameter, Shape

EPSILON = 1e-3
MOMENTUM = 0.9  # Keras's 0.99 needs hundreds of steps to settle, and runs here can be shorter


@dataclass(frozen=True)
class BatchNorm(Layer):
    """Gives each channel or unit mean 0 and variance 1, then a learned scale and shift.

    y = γ ∘ x̂ + β       x̂ = (x − μ)/σ       σ = √(variance + ε)
    dβ = Σ dy           dγ = Σ dy ∘ x̂
    dx = γ/σ ∘ (dy − dβ/m − x̂ ∘ dγ/m)       m: how many numbers each mean is taken over

    Training takes μ and σ from the whole batch. Prediction uses their running averages, which
    do not depend on x, so there dx = γ/σ ∘ dy.
    """

    kind = "batchnorm"

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        channels = shape[-1:]
        return {
            "gamma": Parameter(channels, "bias", start=1.0),
            "beta": Parameter(channels, "bias"),
            "mean": Parameter(channels, "statistic"),
            "variance": Parameter(channels, "statistic", start=1.0),
        }

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        own, mode = context.parameters, context.mode
        x, m = contiguous(x), x.size / x.shape[1] / mode.share
        if mode.training:
            mean = mode.total(channel_sum(x))[0] / m
            centred = x - per_channel(mean, x)
            variance = mode.total(channel_sum(centred, centred))[0] / m
            if mode.keeps_statistics:
                own["mean"] += (1 - MOMENTUM) * (mean - own["mean"])
                own["variance"] += (1 - MOMENTUM) * (variance - own["variance"])
        else:
            centred, variance = x - per_channel(own["mean"], x), own["variance"]
        sigma = np.sqrt(variance + EPSILON)
        scale = per_channel(own["gamma"] / sigma, x)

        def backward(dy: Array) -> Array:
            d_beta, d_gamma = channel_sum(dy), channel_sum(dy, centred) / sigma
            context.gradients["beta"][:], context.gradients["gamma"][:] = d_beta, d_gamma
            if mode.training:
                d_beta, d_gamma = mode.total(d_beta, d_gamma)
                dy = (
                    dy
                    - per_channel(d_beta / m, x)
                    - centred * per_channel(d_gamma / (m * sigma), x)
                )
            dx: Array = scale * dy
            return dx

        return centred * scale + per_channel(own["beta"], x), backward
