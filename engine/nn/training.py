"""Training: find the gradient of JCE on a batch, step against it, and repeat."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from .layer import Array
from .loss import jce_gradient
from .network import Network
from .optimizers import Optimizer


@dataclass(frozen=True)
class UpdateRule:
    """An optimizer with its regularisation, which acts on the first `weight_count` parameters."""

    optimizer: Optimizer
    weight_count: int
    l2: float = 0.0
    weight_decay: float = 0.0
    l1: float = 0.0

    def apply(self, theta: Array, g: Array, moments: Array, alpha: float, t: int) -> Array:
        """θ ← θ − step, and returns the step.

        L2 adds λ·ΣW² to the loss, so 2λ·W to dW. L1 adds λ·Σ|W|, so λ·sign(W).
        """
        W, dW = theta[: self.weight_count], g[: self.weight_count]
        dW += 2 * self.l2 * W + self.l1 * np.sign(W)
        W -= alpha * self.weight_decay * W
        step = self.optimizer.step(g, moments, alpha, t)
        theta -= step
        return step


def train(
    network: Network,
    weights: Array,
    batches: Iterable[tuple[Array, Array, float]],
    rule: UpdateRule,
    moments: Array,
    rng: np.random.Generator,
    steps_done: int = 0,
) -> Iterator[tuple[Array, Array]]:
    """A step for each (x, y, α) of `batches`, changing `weights`. Yields Z and the step."""
    theta = weights[: network.trainable]
    for t, (x, y, alpha) in enumerate(batches, start=steps_done + 1):
        contexts = network.contexts(weights, training=True, rng=rng)
        Z, backward = network.forward(x, contexts)
        backward(jce_gradient(Z, y))
        step = rule.apply(theta, network.gradient(contexts), moments, alpha, t)
        yield Z, step
