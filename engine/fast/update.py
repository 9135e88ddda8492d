"""The twin of the update rule: in place, since a pass over memory costs more than its sums."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from ..nn.layer import Array
from ..nn.optimizers import EPSILON, Adam, AdamW, GradientDescent, Optimizer
from ..nn.training import UpdateRule

FLUSH_EVERY = 64


def moment_units(optimizer: Optimizer) -> Array:
    """(moments, 1): the definition's moments are the twin's, which checkpoints hold, times this."""
    if TWINS.get(type(optimizer)) is _adam:
        return np.array([[1 - optimizer.beta1], [1 - optimizer.beta2]])
    return np.ones((optimizer.moment_count, 1))


def update(
    rule: UpdateRule, theta: Array, g: Array, moments: Array, alpha: float, t: int, start: int = 0
) -> None:
    """θ ← θ − step, for the parameters from `start` on. Afterwards g holds the step."""
    W = theta[: max(rule.weight_count - start, 0)]
    if rule.l2:
        g[: len(W)] += 2 * rule.l2 * W
    if rule.l1:
        g[: len(W)] += rule.l1 * np.sign(W)
    if rule.weight_decay:
        W *= 1 - alpha * rule.weight_decay
    TWINS.get(type(rule.optimizer), _as_written)(rule.optimizer, g, moments, alpha, t)
    theta[:] = theta - g  # other cores hold θ in cache; overwriting it beats `-=` by far
    if t % FLUSH_EVERY == 0:
        # What only ever decays would become denormal, which many CPUs handle 100× slower.
        moments *= abs(moments) > 1e-25
        W *= abs(W) > 1e-15


def _as_written(optimizer: Optimizer, g: Array, moments: Array, alpha: float, t: int) -> None:
    g[:] = optimizer.step(g, moments, alpha, t)


def _descent(optimizer: Optimizer, g: Array, moments: Array, alpha: float, t: int) -> None:
    g *= alpha


def _adam(optimizer: Optimizer, g: Array, moments: Array, alpha: float, t: int) -> None:
    """Keeping M = m/(1 − β1) and V = v/(1 − β2) moves two passes into the constants."""
    beta1, beta2, M, V = optimizer.beta1, optimizer.beta2, moments[0], moments[1]
    M *= beta1
    M += g
    V *= beta2
    V += np.square(g, out=g)
    root = sqrt(1 - beta2)
    np.sqrt(V, out=g)
    g += EPSILON / root
    np.divide(M, g, out=g)
    g *= alpha * sqrt(1 - beta2**t) / (1 - beta1**t) * (1 - beta1) / root


TWINS: dict[type[Optimizer], Callable[[Optimizer, Array, Array, float, int], None]] = {
    GradientDescent: _descent,
    Adam: _adam,
    AdamW: _adam,
}
