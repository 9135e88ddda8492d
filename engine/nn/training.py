"""One training step: the gradient of JCE on a batch, then an update of the weights.

    backpropagate(forward, x, y, n)                 # fills `gradient`
    rule.apply(weights, gradient, moments, α, t)

A gradient is a sum over images, and an update treats every weight alone. So both can be cut into
parts, for the cache or for several cores, without changing the maths.
"""

from dataclasses import dataclass

from .layer import Array, Forward
from .loss import jce_gradient
from .optimizers import Optimizer

FLUSH_EVERY = 64


def backpropagate(forward: Forward, x: Array, y: Array, n: int) -> Array:
    """Writes the gradient that x contributes to a batch of n images, and returns its logits."""
    Z, backward = forward(x)
    backward(jce_gradient(Z, y, n))
    return Z


@dataclass(frozen=True)
class UpdateRule:
    """An optimizer with its regularisation, which acts on the first `weight_count` parameters.

    L2 adds λ·ΣW² to the loss, so 2λ·W to the gradient.
    """

    optimizer: Optimizer
    weight_count: int
    l2: float = 0.0
    weight_decay: float = 0.0

    def apply(
        self, theta: Array, g: Array, moments: Array, alpha: float, t: int, start: int = 0
    ) -> None:
        """θ ← θ − step, for the parameters from `start` on. Afterwards g holds the step."""
        W = theta[: max(self.weight_count - start, 0)]
        if self.l2:
            g[: len(W)] += 2 * self.l2 * W
        if self.weight_decay and "weight_decay" in self.optimizer.settings:
            W *= 1 - alpha * self.weight_decay
        self.optimizer.to_step(g, moments, alpha, t)
        theta[:] = theta - g  # other cores hold θ in cache; overwriting it beats `-=` by far
        if t % FLUSH_EVERY == 0:
            # What only ever decays would become denormal, which many CPUs handle 100× slower.
            moments *= abs(moments) > 1e-25
            W *= abs(W) > 1e-15
