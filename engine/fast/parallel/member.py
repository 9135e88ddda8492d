"""One core's share of training. Every member of a team runs this same code, in step."""

import os
import pickle
import sys
from contextlib import suppress
from functools import partial
from itertools import zip_longest

import numpy as np

from ...nn.layer import Array
from ...nn.loss import targets
from ...system.machine import reuse_freed_memory
from ..layers.matmul import LINE
from ..replay import Recording, Replayed, Scratch
from .job import Job, begin_round, cut
from .lanes import Lanes
from .plan import slice_size
from .shared_memory import Meeting, SharedArrays

TRAIN, PREDICT = 1, 2
UPDATE_BLOCK = 60_000
"""An optimizer makes ten passes over its arrays; this many numbers stay in cache for them."""


class Member:
    """Takes its share of the lanes of each batch, then updates its own part of the weights."""

    def __init__(
        self, job: Job, shared: dict[str, Array], meeting: Meeting, rank: int, members: int
    ) -> None:
        reuse_freed_memory()
        self.job, self.shared, self.meeting = job, shared, meeting
        self.rank, self.members = rank, members
        self.own = range(job.plan.lanes)[cut(0, job.plan.lanes, members)[rank]]
        scratch = Scratch()
        self.lanes = Lanes(job, shared, scratch)
        self.predict = Replayed(partial(_logits, job, shared["weights"]), scratch)
        share = cut(0, job.network.trainable, members, LINE)[rank]
        count = (share.stop - share.start) // UPDATE_BLOCK + 1
        weights, gradients, moments = shared["weights"], shared["gradients"], shared["moments"]
        self.blocks = [
            (block.start, weights[block], list(gradients[:, block]), moments[:, block])
            for block in cut(share.start, share.stop, count, LINE)
        ]

    def carry_out_order(self, alone: bool = False) -> None:
        """A member can predict `alone`, without the others."""
        if not alone:
            self.meeting.wait()
        order, count, step = self.shared["order"].tolist()
        with np.errstate(all="ignore"):  # the trainer notices divergence, and explains it
            np.setbufsize(1024)  # runs this long are then used in place, not copied first
            if order == TRAIN:
                self._train(count, step)
            else:
                self._predict(count, 1 if alone else self.members)
        if not alone:
            self.meeting.wait()

    def _predict(self, count: int, members: int) -> None:
        size = min(slice_size(self.job.network), 256)
        for start in range(self.rank * size, count, members * size):
            rows = slice(start, min(start + size, count))
            self.shared["logits"][rows] = self.predict(self.shared["images"][rows])

    def _train(self, count: int, step: int) -> None:
        job, shared = self.job, self.shared
        images = shared["images"][:count]
        for lane in self.own:
            rng = begin_round(job.seed, step, lane, job.plan.lanes, images, job.augmentation)
            self.lanes.rngs[lane] = rng
        y = targets(shared["labels"][:count], job.network.classes, job.smoothing)
        starts = range(0, count, job.batch_size)
        for start, alpha in zip(starts, shared["rates"].tolist(), strict=False):
            n = min(job.batch_size, count - start)
            parts = job.parts(start, n)
            self.meeting.wait()  # the images and the weights are ready
            passes = [self.lanes.work(i, parts[i], y, n) for i in self.own if i < len(parts)]
            for _ in zip_longest(*passes):
                self.meeting.wait()  # every lane's sums are on the board
            self.meeting.wait()  # every gradient is ready
            step += 1
            self._update(len(parts), alpha, step)

    def _update(self, lanes: int, alpha: float, step: int) -> None:
        for first, theta, gradients, moments in self.blocks:
            g = gradients[0]
            for other in gradients[1:lanes]:
                g += other
            self.job.rule.apply(theta, g, moments, alpha, step, first)


def _logits(job: Job, weights: Array, recording: Recording, images: Array) -> Array:
    forward = job.network.bind(job.network.contexts(recording.watch(weights)))
    return forward(job.scaling(images))[0]


def serve() -> None:
    """The life of a member other than the leader: it ends when the leader's pipe closes."""
    with suppress(EOFError, OSError, KeyboardInterrupt, MemoryError):
        job, handle, rank, members = pickle.load(sys.stdin.buffer)
        shared = SharedArrays(job.layout(members), handle).arrays
        meeting = Meeting(rank, shared["counters"], {0: (0, 1)})
        member = Member(job, shared, meeting, rank, members)
        while True:
            member.carry_out_order()
    os._exit(0)


if __name__ == "__main__":
    serve()
