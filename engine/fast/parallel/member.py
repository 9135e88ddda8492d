"""One core's share of training. Every member of a team runs this same code, in step."""

import os
import pickle
import sys
from contextlib import suppress
from functools import partial
from itertools import zip_longest

import numpy as np

from ...errors import describe
from ...nn.layer import Array
from ...nn.loss import targets
from ..layers.layout import scaled
from ..layers.matmul import LINE
from ..layers.network import bind, twin_contexts
from ..replay import Recording, Replayed, Scratch
from ..update import update
from .barrier import Barrier, report_failure
from .job import Job
from .lanes import Lanes
from .plan import cut, slice_size
from .shared_memory import SharedArrays

TRAIN, PREDICT = 1, 2
UPDATE_BLOCK = 60_000
"""An optimizer makes ten passes over its arrays; this many numbers stay in cache for them."""


class Member:
    """Takes its share of the lanes of each batch, then updates its own part of the weights."""

    def __init__(
        self, job: Job, shared: dict[str, Array], barrier: Barrier, rank: int, members: int
    ) -> None:
        self.job, self.shared, self.barrier = job, shared, barrier
        self.rank = rank
        scratch = Scratch()
        self.lanes = Lanes(job, shared, scratch)
        self.predict = Replayed(partial(_logits, job, shared["weights"]), scratch)
        self._take_share(members)

    def _take_share(self, members: int) -> None:
        job, shared, rank, self.members = self.job, self.shared, self.rank, members
        self.own = range(job.plan.lanes)[cut(0, job.plan.lanes, members)[rank]]
        share = cut(0, job.network.trainable, members, LINE)[rank]
        count = (share.stop - share.start) // UPDATE_BLOCK + 1
        weights, gradients, moments = shared["weights"], shared["gradients"], shared["moments"]
        self.blocks = [
            (block.start, weights[block], list(gradients[:, block]), moments[:, block])
            for block in cut(share.start, share.stop, count, LINE)
        ]

    def carry_out_order(self) -> None:
        """The order says among how many members it is shared."""
        self.barrier.wait()
        order, count, step, members = self.shared["order"].tolist()
        if members != self.members:
            self._take_share(members)
        with np.errstate(all="ignore"):  # the trainer notices divergence, and explains it
            np.setbufsize(1024)  # runs this long are then used in place, not copied first
            if order == TRAIN:
                self._train(count, step)
            else:
                self._predict(count)
        self.barrier.wait()

    def _predict(self, count: int) -> None:
        size = min(slice_size(self.job.network), 256)
        for start in range(self.rank * size, count, self.members * size):
            rows = slice(start, min(start + size, count))
            self.shared["logits"][rows] = self.predict(self.shared["images"][rows])

    def _train(self, count: int, step: int) -> None:
        job, shared = self.job, self.shared
        images = shared["images"][:count]
        for lane in self.own:
            self.lanes.rngs[lane] = job.begin_round(step, lane, images)
        y = targets(shared["labels"][:count], job.network.classes, job.smoothing, job.precision)
        starts, whole = range(0, count, job.batch_size), job.parts(job.batch_size)
        for start, alpha in zip(starts, shared["rates"].tolist(), strict=False):
            n = min(job.batch_size, count - start)
            batch, parts = slice(start, start + n), whole if n == job.batch_size else job.parts(n)
            self.barrier.wait()  # the images and the weights are ready
            self.lanes.begin_step()
            own = (lane for lane in self.own if lane < len(parts))
            for _ in zip_longest(*(self.lanes.work(i, parts[i], batch, y[batch]) for i in own)):
                self.barrier.wait()  # every lane's sums are on the board
            self.barrier.wait()  # every gradient is ready
            step += 1
            self.update(len(parts), alpha, step)

    def update(self, lanes: int, alpha: float, step: int) -> None:
        """The step taken is left in the first lane's gradient."""
        for first, theta, gradients, moments in self.blocks:
            g = gradients[0]
            for other in gradients[1:lanes]:
                g += other
            update(self.job.rule, theta, g, moments, alpha, step, first)


def _logits(job: Job, weights: Array, recording: Recording, images: Array) -> Array:
    forward = bind(job.network, twin_contexts(job.network, recording.watch(weights)))
    return forward(scaled(job.scaling, images, job.precision))[0]


def serve() -> None:
    """The life of a member other than the leader: it ends when the leader's pipe closes."""
    to_leader = os.dup(1)
    os.dup2(2, 1)  # whatever is printed must not reach the barrier
    try:
        job, handle, rank, members = pickle.load(sys.stdin.buffer)
        shared = SharedArrays(job.layout(members), handle).arrays
        barrier = Barrier(rank, shared["counters"], {0: (0, to_leader)})
        member = Member(job, shared, barrier, rank, members)
        while True:
            member.carry_out_order()
    except (EOFError, KeyboardInterrupt):
        pass
    except Exception as error:
        with suppress(OSError):
            report_failure(to_leader, describe(error))
    os._exit(0)


if __name__ == "__main__":
    serve()
