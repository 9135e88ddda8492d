"""What a team is to compute, and the arrays that its members share."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...data.augment import Augmentation
from ...nn.layer import Array
from ...nn.network import Network
from ...nn.training import UpdateRule
from ..layers.layout import Scaling
from ..layers.matmul import LINE
from .plan import Plan
from .shared_memory import Layout


@dataclass(frozen=True)
class Job:
    """Everything that decides what a step computes."""

    network: Network
    scaling: Scaling
    rule: UpdateRule
    plan: Plan
    batch_size: int
    smoothing: float = 0.0
    augmentation: Augmentation = Augmentation()  # noqa: RUF009 (it is frozen)
    seed: int = 0

    @property
    def capacity(self) -> int:
        """The most images in one round."""
        return max(self.batch_size * self.plan.round_steps, 256)

    def parts(self, start: int, n: int) -> list[slice]:
        """Each lane's part of a batch. BLAS is fastest on multiples of four."""
        lanes = self.plan.lanes if n >= self.plan.lanes else 1
        return cut(start, start + n, lanes, 4 if n >= 16 * lanes else 1)

    def layout(self, members: int) -> Layout:
        network, lanes = self.network, self.plan.lanes
        lines = -(-network.trainable // LINE) * LINE
        widest = max(shape[-1] for shape in network.shapes)
        return {
            "weights": ((network.size,), np.float32),
            "moments": ((self.rule.optimizer.moment_count, lines), np.float32),
            "gradients": ((lanes, lines), np.float32),
            "images": ((self.capacity, *network.shapes[0]), np.uint8),
            "labels": ((self.capacity,), np.int32),
            "logits": ((self.capacity, network.classes), np.float32),
            "rates": ((self.plan.round_steps,), np.float64),
            "sums": ((2, lanes, 2, widest * self.plan.coupled), np.float32),
            "order": ((3,), np.int64),
            "counters": ((members, 16), np.int64),
        }


def cut(start: int, stop: int, parts: int, multiple: int = 1) -> list[slice]:
    """start..stop in nearly equal parts, each but the last a whole `multiple` long."""
    edges = [start + (stop - start) * i // parts // multiple * multiple for i in range(parts)]
    return [slice(a, b) for a, b in pairwise([*edges, stop])]


def begin_round(
    seed: int, step: int, lane: int, lanes: int, images: Array, augmentation: Augmentation
) -> np.random.Generator:
    """Augments a lane's share of the round's images, and returns its source of chance.

    That is seeded by where we are, so a checkpoint needs only the step to restore it.
    """
    rng, own = np.random.default_rng([seed, 1, step, lane]), images[lane::lanes]
    if augmentation and len(own):
        augmentation.apply(own, rng, warps=max(-(-32 // lanes), len(own) // 128))
    return rng
