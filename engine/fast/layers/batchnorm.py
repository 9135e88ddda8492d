"""The twin of batch normalisation, for a batch that is spread over several lanes.

Each lane centres its part on its own mean. The lanes' means and variances then give the batch's in
one exchange, with none of the cancellation that Σx² − (Σx)² suffers.
"""

import numpy as np

from ...nn.batchnorm import EPSILON, MOMENTUM, BatchNorm
from ...nn.layer import Array, Backward
from .context import TwinContext
from .layout import channel_sum, contiguous, per_channel


def batchnorm(layer: BatchNorm, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    own, mode, x = context.parameters, context.mode, contiguous(x)
    m = x.size / x.shape[1] / mode.share
    if mode.training:
        centre = channel_sum(x) * (x.shape[1] / x.size)
        x = x - per_channel(centre, x)
        parts = mode.gather(centre, centre * 0 + mode.share, channel_sum(x, x) / m)
        centres, shares, variances = parts.swapaxes(0, 1)
        mean = (shares * centres).sum(axis=0)
        variance = (variances + shares * np.square(centres - mean)).sum(axis=0)
        if mode.keeps_statistics:
            own["mean"] += (1 - MOMENTUM) * (mean - own["mean"])
            own["variance"] += (1 - MOMENTUM) * (variance - own["variance"])
        mean = mean - centre
    else:
        mean, variance = own["mean"], own["variance"]
    sigma = np.sqrt(variance + EPSILON)
    scale = own["gamma"] / sigma

    def backward(dy: Array) -> Array:
        d_beta = channel_sum(dy)
        d_gamma = (channel_sum(dy, x) - mean * d_beta) / sigma
        context.gradients["beta"][:], context.gradients["gamma"][:] = d_beta, d_gamma
        if mode.training:
            d_beta, d_gamma = mode.gather(d_beta, d_gamma).sum(axis=0) / m
            slope = d_gamma / sigma
            dy = dy - (x * per_channel(slope, x) + per_channel(d_beta - mean * slope, x))
        return dy * per_channel(scale, x)

    return x * per_channel(scale, x) + per_channel(own["beta"] - mean * scale, x), backward
