"""Working out the gradient for one lane's part of a batch, by playing a recorded pass."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...nn.layer import Array, Shape
from ..layers.context import Mode
from ..layers.layout import scaled
from ..layers.loss import jce_gradient
from ..layers.network import bind, twin_contexts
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
    generator: Callable[[], np.random.Generator]
    """That of the lane whose turn it is, when the pass is played."""

    def gather(self, *values: Array) -> Array:
        """Two boards alternate, so that one barrier for each exchange is enough."""
        if self.share == 1:
            return super().gather(*values)
        board = self.boards[self.recording.stage % 2, :, : len(values), : len(values[0])]
        for row, value in enumerate(values):
            board[self.lane, row] = value
        self.recording.pause()
        return board

    def draws(self, shape: Shape) -> Array:
        return self.recording.anew(lambda: self.draw(self.generator(), shape), shape, np.uint16)


class Lanes:
    """The lanes of one member. They take turns, and so can share their scratch memory."""

    def __init__(self, job: Job, shared: dict[str, Array], scratch: Scratch) -> None:
        self.job, self.shared, self.scratch = job, shared, scratch
        self.rngs: dict[int, np.random.Generator] = {}
        self._lane, self._rows = 0, slice(0)  # whose turn it is, with which rows of the batch
        self._spare, self._summed = np.empty(job.network.trainable, job.precision), job.summed
        self._own: dict[int | None, Scratch] = defaultdict(Scratch)
        self._passes: dict[tuple[int | None, int, int], Pass] = {}

    def work(self, lane: int, part: slice, batch: slice, y: Array) -> Iterator[None]:
        """Fills the lane's gradient. Yields wherever all lanes must catch up with each other."""
        images, logits, size = self.shared["images"][batch], self.shared["logits"][batch], len(y)
        step = self.job.plan.slice_size
        sliced = part.stop - part.start > step
        for start in range(part.start, part.stop, step):
            rows = slice(start, min(start + step, part.stop))
            key = None if sliced else lane, rows.stop - start, size
            if key not in self._passes:
                self._passes[key] = self._record(*key)
            one = self._passes[key]
            one.images[:], one.y[:] = images[rows], y[rows]
            for stage, calls in enumerate(one.stages):
                if stage:
                    yield
                self._lane, self._rows = lane, rows
                play(calls)
            logits[rows] = one.logits
            for stretch in self._summed if sliced else ():
                gradient = self.shared["gradients"][lane, stretch]
                np.add(gradient if start > part.start else 0, self._spare[stretch], out=gradient)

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
            draw=job.draws,
            generator=lambda: self.rngs[self._lane],
        )
        gradient = self._spare if lane is None else self.shared["gradients"][lane]
        weights = watch(self.shared["weights"])
        contexts = twin_contexts(network, weights, watch(gradient[: network.trainable]), mode)
        for index in job.plan.tiled:
            contexts[index].defer = partial(recording.hand_over, partial(self._keep, index))
        images = np.empty((size, *network.shapes[0]), job.input_type)
        y, logits = np.empty((2, size, network.classes), job.precision)
        Z, backward = bind(network, contexts)(scaled(job.scaling, watch(images), job.precision))
        watch(logits)[:] = Z
        backward(jce_gradient(Z, watch(y), n))
        return Pass(images, y, recording.stages(self.scratch, self._own[lane]), logits)

    def _keep(self, index: int, x: Array, dZ: Array) -> None:
        self.shared[f"x{index}"][self._rows], self.shared[f"dZ{index}"][self._rows] = x, dZ
