"""One core's share of training. Every member of a team runs this same code, in step."""

import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ..data.augment import Augmentation
from ..machine import reuse_freed_memory
from ..nn.layer import Array, Mode
from ..nn.layout import Scaling
from ..nn.loss import targets
from ..nn.network import Network
from ..nn.plan import Plan, slice_size
from ..nn.training import UpdateRule, backpropagate
from .shared import Layout, Meeting, SharedArrays

TRAIN, PREDICT = 1, 2
LINE = 16
"""Numbers in a cache line. Arrays that start on one are read faster."""
UPDATE_BLOCK = 40_000
"""An optimizer makes ten passes over its arrays; this many numbers stay in cache for them."""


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

    def layout(self, members: int) -> Layout:
        network, lanes = self.network, self.plan.lanes
        lines = -(-network.trainable // LINE) * LINE
        widest = max(shape[-1] for shape in network.shapes) if self.plan.coupled else 0
        return {
            "weights": ((network.size,), np.float32),
            "moments": ((self.rule.optimizer.moment_count, lines), np.float32),
            "gradients": ((lanes, lines), np.float32),
            "images": ((self.capacity, *network.shapes[0]), np.uint8),
            "labels": ((self.capacity,), np.int32),
            "logits": ((self.capacity, network.classes), np.float32),
            "rates": ((self.plan.round_steps,), np.float64),
            "sums": ((2, lanes, 2 * widest), np.float32),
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


class Lane:
    """Works out the gradient for one part of every batch, a slice at a time."""

    def __init__(self, job: Job, shared: dict[str, Array], index: int, spare: Array) -> None:
        self.job, self.shared, self.index, self.spare = job, shared, index, spare
        self.gradient = shared["gradients"][index, : job.network.trainable]
        self.mode = Mode(training=True, keeps_statistics=index == 0)
        self.first, self.later = (
            job.network.bind(job.network.contexts(shared["weights"], gradient, self.mode))
            for gradient in (self.gradient, spare)
        )

    def work(self, part: slice, y: Array, n: int) -> None:
        size = self.job.plan.slice_size
        for start in range(part.start, part.stop, size):
            rows = slice(start, min(start + size, part.stop))
            x = self.job.scaling(self.shared["images"][rows])
            forward = self.first if start == part.start else self.later
            self.shared["logits"][rows] = backpropagate(forward, x, y[rows], n)
            if forward is self.later:
                self.gradient += self.spare


class Member:
    """Takes every `members`-th lane of each batch, then updates its own part of the weights."""

    def __init__(
        self, job: Job, shared: dict[str, Array], meeting: Meeting, rank: int, members: int
    ) -> None:
        reuse_freed_memory()
        self.job, self.shared, self.meeting = job, shared, meeting
        self.rank, self.members = rank, members
        network = job.network
        spare = np.empty(network.trainable, np.float32)
        self.lanes = [Lane(job, shared, i, spare) for i in range(rank, job.plan.lanes, members)]
        own = cut(0, network.trainable, members, LINE)[rank]
        self.blocks = [
            (
                b.start,
                shared["weights"][b],
                list(shared["gradients"][:, b]),
                shared["moments"][:, b],
            )
            for b in cut(own.start, own.stop, (own.stop - own.start) // UPDATE_BLOCK + 1, LINE)
        ]
        self.predict = network.bind(network.contexts(shared["weights"]))
        # Coupled lanes must each wait in mid-pass, so each gets a thread. They take turns.
        self.threads = ThreadPoolExecutor(len(self.lanes))
        self.turn = threading.Lock()
        self.gathered = threading.Barrier(len(self.lanes), action=self._meet_for_sums)
        self.exchanges = 0

    def carry_out_order(self) -> None:
        self.meeting.wait()
        order, count, step = self.shared["order"].tolist()
        with np.errstate(all="ignore"):  # the trainer notices divergence, and explains it
            np.setbufsize(1024)  # runs this long are then used in place, not copied first
            if order == TRAIN:
                self._train(count, step)
            else:
                self._predict(count)

    def _predict(self, count: int) -> None:
        size = min(slice_size(self.job.network), 256)
        for start in range(self.rank * size, count, self.members * size):
            rows = slice(start, min(start + size, count))
            x = self.job.scaling(self.shared["images"][rows])
            self.shared["logits"][rows] = self.predict(x)[0]
        self.meeting.wait()

    def _train(self, count: int, step: int) -> None:
        job, shared = self.job, self.shared
        for lane in self.lanes:
            lane.mode.rng = begin_round(
                job.seed,
                step,
                lane.index,
                job.plan.lanes,
                shared["images"][:count],
                job.augmentation,
            )
        if job.augmentation:
            self.meeting.wait()
        y = targets(shared["labels"][:count], job.network.classes, job.smoothing)
        for start, alpha in zip(
            range(0, count, job.batch_size), shared["rates"].tolist(), strict=False
        ):
            n = min(job.batch_size, count - start)
            parts = cut(start, start + n, job.plan.lanes if n >= job.plan.lanes else 1)
            self._find_gradients(parts, y, n)
            self.meeting.wait()
            step += 1
            for first, theta, gradients, moments in self.blocks:
                g = gradients[0]
                for other in gradients[1 : len(parts)]:
                    g += other
                job.rule.apply(theta, g, moments, alpha, step, first)
            self.meeting.wait()

    def _find_gradients(self, parts: list[slice], y: Array, n: int) -> None:
        lanes = [lane for lane in self.lanes if lane.index < len(parts)]
        if not self.job.plan.coupled or len(parts) == 1:
            for lane in lanes:
                lane.mode.total = np.asarray
                lane.work(parts[lane.index], y, n)
            return

        def in_turn(lane: Lane) -> None:
            lane.mode.total = partial(self._total, lane.index)
            try:
                with self.turn, np.errstate(all="ignore"):
                    lane.work(parts[lane.index], y, n)
            except threading.BrokenBarrierError:
                pass  # the lane that broke it reports why
            except BaseException:
                self.gathered.abort()
                raise

        others = [self.threads.submit(in_turn, lane) for lane in lanes[1:]]
        in_turn(lanes[0])
        for other in others:
            other.result()

    def _total(self, lane: int, values: Array) -> Array:
        """The sum of `values` over all lanes. Two boards alternate, so one meeting is enough."""
        board = self.shared["sums"][self.exchanges % 2, :, : len(values)]
        board[lane] = values
        self.turn.release()
        try:
            self.gathered.wait()
        finally:
            self.turn.acquire()
        return np.asarray(board.sum(axis=0))

    def _meet_for_sums(self) -> None:
        self.meeting.wait()
        self.exchanges += 1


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
