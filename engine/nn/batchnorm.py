"""Batch normalisation: the one layer in which a batch's examples affect one another."""

from dataclasses import dataclass

import numpy as np

from .layer import Array, Backward, Context, Layer, Parameter, Shape

EPSILON = 1e-3
MOMENTUM = 0.9  # Keras's 0.99 needs hundreds of steps to settle, and runs here can be shorter


@dataclass(frozen=True)
class BatchNorm(Layer):
    """Gives each channel or unit mean 0 and variance 1, then a learned scale and shift.

    y = γ ∘ x̂ + β       x̂ = (x − μ)/σ       σ = √(variance + ε)
    dβ = Σ dy           dγ = Σ dy ∘ x̂
    dx = γ/σ ∘ (dy − dβ/m − x̂ ∘ dγ/m)       m: how many numbers each mean is taken over

    Training takes μ and σ from the batch. Prediction uses their running averages, which do not
    depend on x, so there dx = γ/σ ∘ dy.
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
        own = context.parameters
        gamma, beta = own["gamma"], own["beta"]
        axes = tuple(range(x.ndim - 1))  # all but the channels
        m = x.size // x.shape[-1]
        if context.training:
            mean, variance = x.mean(axis=axes), x.var(axis=axes)
            own["mean"][:] = MOMENTUM * own["mean"] + (1 - MOMENTUM) * mean
            own["variance"][:] = MOMENTUM * own["variance"] + (1 - MOMENTUM) * variance
        else:
            mean, variance = own["mean"], own["variance"]
        sigma = np.sqrt(variance + EPSILON)
        x_hat = (x - mean) / sigma
        y = gamma * x_hat + beta

        def backward(dy: Array) -> Array:
            d_beta = context.gradients["beta"] = dy.sum(axis=axes)
            d_gamma = context.gradients["gamma"] = (dy * x_hat).sum(axis=axes)
            if context.training:
                dy = dy - d_beta / m - x_hat * d_gamma / m
            dx: Array = gamma / sigma * dy
            return dx

        return y, backward
