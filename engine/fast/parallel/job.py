"""What a team is to compute, and the arrays that its members share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from ...nn.blocks import leaves
from ...nn.layer import Array
from ...nn.network import Network
from ...nn.scaling import Scaling
from ...nn.training import UpdateRule
from ..layers.context import Draws, random_draws
from ..layers.matmul import LINE
from .plan import Plan, cut
from .shared_memory import Allocation


class Warps(Protocol):
    def apply(self, images: Array, rng: np.random.Generator, warps: int | None = None) -> None: ...


@dataclass(frozen=True)
class Job:
    """Everything that decides what a step computes."""

    network: Network
    scaling: Scaling
    rule: UpdateRule
    plan: Plan
    batch_size: int
    smoothing: float = 0.0
    augmentation: Warps | None = None
    seed: int = 0
    input_type: DTypeLike = np.uint8
    precision: type[np.floating[Any]] = np.float32
    draws: Draws = random_draws
    generator: Callable[[list[int]], np.random.Generator] = np.random.default_rng
    """With the two above, lets a check run in float64 and on random numbers of its choice."""

    @property
    def capacity(self) -> int:
        """The most images in one round."""
        return max(self.batch_size * self.plan.round_steps, 256)

    def begin_round(self, step: int, lane: int, images: Array) -> np.random.Generator:
        """Augments a lane's share of the round's images, and returns its random generator.

        That is seeded by where we are, so a checkpoint needs only the step to restore it.
        """
        lanes = self.plan.lanes
        rng, own = self.generator([self.seed, 1, step, lane]), images[lane::lanes]
        if self.augmentation and len(own):
            self.augmentation.apply(own, rng, warps=max(-(-32 // lanes), len(own) // 128))
        return rng

    def parts(self, n: int) -> list[slice]:
        """Each lane's part of a batch. BLAS is fastest on multiples of four."""
        lanes = self.plan.lanes if n >= self.plan.lanes else 1
        return cut(0, n, lanes, 4 if n >= 16 * lanes else 1)

    def layout(self, members: int) -> Allocation:
        network, lanes, number = self.network, self.plan.lanes, self.precision
        lines = -(-network.trainable // LINE) * LINE
        widest = max(after[-1] for _, _, after in leaves(network.layers, network.shapes[0]))
        return {
            "weights": ((network.size,), number),
            "moments": ((self.rule.optimizer.moment_count, lines), number),
            "gradients": ((lanes, lines), number),
            "images": ((self.capacity, *network.shapes[0]), self.input_type),
            "labels": ((self.capacity,), np.int32),
            "logits": ((self.capacity, network.classes), number),
            "rates": ((self.plan.round_steps,), np.float64),
            "sums": ((2, lanes, 3, widest * self.plan.coupled), number),
            "order": ((4,), np.int64),
            "counters": ((members, 16), np.int64),
        }
