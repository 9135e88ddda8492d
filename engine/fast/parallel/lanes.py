"""Working out the gradient for one lane's part of a batch, by playing a recorded pass."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...nn.layer import Array, Mode
from ...nn.training import backpropagate
from ..replay import Calls, Recording, Scratch, play
from .job import Job


class Pass(NamedTuple):
    """Fill `images` and `y`, play the stages, and read `logits`."""

    images: Array
    y: Array
    stages: list[Calls]
    logits: Array


@dataclass(kw_only=True)
class LaneMode(Mode):
    """Training as one lane sees it, while its pass is being recorded."""

    recording: Recording
    lane: int
    boards: Array
    bits: Callable[[int], Array]

    def total(self, *values: Array) -> list[Array]:
        """Two boards alternate, so that one meeting for each sum is enough."""
        if self.share == 1:
            return list(values)
        board = self.boards[self.recording.stage % 2, :, : len(values), : len(values[0])]
        for row, value in enumerate(values):
            board[self.lane, row] = value
        self.recording.pause()
        return list(board.sum(axis=0))

    def random_bits(self, count: int) -> Array:
        return self.recording.anew(partial(self.bits, count), (count,), np.uint64)


class Lanes:
    """The lanes of one member. They take turns, and so can share their scratch memory."""

    def __init__(self, job: Job, shared: dict[str, Array], scratch: Scratch) -> None:
        self.job, self.shared, self.scratch = job, shared, scratch
        self.rngs: dict[int, np.random.Generator] = {}
        self._playing = Mode()  # holds the source of chance of the lane whose turn it is
        self._spare = np.empty(job.network.trainable, np.float32)
        self._own: dict[int | None, Scratch] = defaultdict(Scratch)
        self._passes: dict[tuple[int | None, int, int], Pass] = {}

    def work(self, lane: int, part: slice, y: Array, n: int) -> Iterator[None]:
        """Fills the lane's gradient. Yields wherever all lanes must catch up with each other."""
        images, plan = self.shared["images"], self.job.plan
        sliced = part.stop - part.start > plan.slice_size
        for start in range(part.start, part.stop, plan.slice_size):
            rows = slice(start, min(start + plan.slice_size, part.stop))
            key = None if sliced else lane, rows.stop - start, n
            if key not in self._passes:
                self._passes[key] = self._record(*key)
            one = self._passes[key]
            one.images[:], one.y[:] = images[rows], y[rows]
            for stage, calls in enumerate(one.stages):
                if stage:
                    yield
                self._playing.rng = self.rngs[lane]
                play(calls)
            self.shared["logits"][rows] = one.logits
            if sliced:
                gradient = self.shared["gradients"][lane, : len(self._spare)]
                np.add(gradient if start > part.start else 0, self._spare, out=gradient)

    def _record(self, lane: int | None, size: int, n: int) -> Pass:
        """For `size` of a batch's n images. With no lane, the gradient goes to the spare one."""
        job, network, recording = self.job, self.job.network, Recording()
        watch = recording.watch
        mode = LaneMode(
            training=True,
            keeps_statistics=lane == 0,
            share=size / n,
            recording=recording,
            lane=lane or 0,
            boards=watch(self.shared["sums"]),
            bits=self._playing.random_bits,
        )
        gradient = self._spare if lane is None else self.shared["gradients"][lane]
        contexts = network.contexts(
            watch(self.shared["weights"]), watch(gradient[: network.trainable]), mode
        )
        forward, images = network.bind(contexts), np.empty((size, *network.shapes[0]), np.uint8)
        y, logits = np.empty((2, size, network.classes), np.float32)
        watch(logits)[:] = backpropagate(forward, job.scaling(watch(images)), watch(y), n)
        return Pass(images, y, recording.stages(self.scratch, self._own[lane]), logits)
