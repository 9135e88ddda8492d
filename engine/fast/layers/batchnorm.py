"""Twins of batch normalisation, for a batch that is spread over several lanes.

The lanes' means and variances give the batch's in one exchange. Whatever is the same for a whole
channel is then gathered into one scale and one shift: y = scale ∘ x + shift.
"""

from dataclasses import dataclass

import numpy as np

from ...nn.batchnorm import EPSILON, MOMENTUM, BatchNorm
from ...nn.layer import Array, Backward
from .context import TwinContext
from .layout import channel_sum, contiguous, per_channel


def batchnorm(layer: BatchNorm, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    x, own = contiguous(x), context.parameters
    if not context.mode.training:
        scale, shift = running_line(own)
        return line(x, scale, shift), lambda dy: dy * per_channel(scale, dy)
    # Σx² would lose the variance to rounding if the mean were far from zero.
    centre = channel_sum(x) * (x.shape[1] / x.size)
    x = x - per_channel(centre, x)
    batch = Statistics.of(x, context, centre * 0, centre)
    scale = own["gamma"] / batch.sigma

    def backward(dy: Array) -> Array:
        dx: Array = (dy - batch.through_statistics(dy, x, x)) * per_channel(scale, x)
        return dx

    return line(x, scale, own["beta"] - batch.mean * scale), backward


def running_line(own: dict[str, Array]) -> tuple[Array, Array]:
    """The scale and the shift in prediction."""
    scale = own["gamma"] / np.sqrt(own["variance"] + EPSILON)
    return scale, own["beta"] - own["mean"] * scale


def line(x: Array, scale: Array, shift: Array) -> Array:
    y: Array = x * per_channel(scale, x) + per_channel(shift, x)
    return y


@dataclass(frozen=True)
class Statistics:
    """The whole batch's, for a lane that holds x, where the layer's input is sign ∘ x + offset."""

    context: TwinContext
    m: float
    mean: Array
    """As a value of x."""
    sigma: Array
    sign: Array | int

    @classmethod
    def of(
        cls, x: Array, context: TwinContext, centre: Array, offset: Array, sign: Array | int = 1
    ) -> "Statistics":
        """`centre` is the lane's mean of x."""
        own, mode, count = context.parameters, context.mode, x.size / x.shape[1]
        spread = np.maximum(channel_sum(x, x) / count - np.square(centre), 0)
        parts = mode.gather(sign * centre + offset, spread, centre * 0 + mode.share)
        means, variances, shares = parts.swapaxes(0, 1)
        mean = (shares * means).sum(axis=0)
        variance = (shares * (variances + np.square(means - mean))).sum(axis=0)
        if mode.keeps_statistics:
            own["mean"] += (1 - MOMENTUM) * (mean - own["mean"])
            own["variance"] += (1 - MOMENTUM) * (variance - own["variance"])
        sigma = np.sqrt(variance + EPSILON)
        return cls(context, count / mode.share, sign * (mean - offset), sigma, sign)

    def through_statistics(self, dy: Array, seen: Array, x: Array) -> Array:
        """Writes dβ and dγ, and returns dβ/m + x̂ ∘ dγ/m. `seen` is the part of x that made y."""
        d_beta, gradients = channel_sum(dy), self.context.gradients
        d_gamma = (channel_sum(dy, seen) - self.mean * d_beta) / self.sigma
        gradients["beta"][:], gradients["gamma"][:] = d_beta, self.sign * d_gamma
        d_beta, d_gamma = self.context.mode.gather(d_beta, d_gamma).sum(axis=0) / self.m
        slope = d_gamma / self.sigma
        return line(x, slope, d_beta - self.mean * slope)
