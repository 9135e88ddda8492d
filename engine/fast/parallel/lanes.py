"""Working out the gradient for one lane's part of a batch, by playing a recorded pass."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...nn.layer import Array, Shape
from ..layers.context import Mode
from ..layers.layout import scaled
from ..layers.loss import jce_gradient
from ..layers.network import bind, twin_contexts
from ..replay import Calls, Recording, Scratch, kept_result, play, watched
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
    derived: dict[Hashable, tuple[Array, Calls]]
    """What follows from the weights alone, with the calls that bring it up to date."""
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

    def draws(self, shape: Shape, kind: type[np.integer[Any]]) -> Array:
        return self.recording.anew(lambda: self.draw(self.generator(), shape, kind), shape, kind)

    def once(self, make: Callable[..., Array], W: Array, *settings: Hashable) -> Array:
        if (real := watched(W)) is None:  # it is a result of this very pass
            return make(W, *settings)
        if (key := (make, real.ctypes.data, *settings)) not in self.derived:
            self.derived[key] = kept_result(lambda watch: make(watch(real), *settings))
            play(self.derived[key][1])
        return self.recording.watch(self.derived[key][0])


class Lanes:
    """The lanes of one member. They take turns, and so can share their scratch memory."""

    def __init__(self, job: Job, shared: dict[str, Array], scratch: Scratch) -> None:
        self.job, self.shared, self.scratch = job, shared, scratch
        self.rngs: dict[int, np.random.Generator] = {}
        self._lane = 0  # whose turn it is
        self._spare = np.empty(job.network.trainable, job.precision)
        self._own: dict[int | None, Scratch] = defaultdict(Scratch)
        self._passes: dict[tuple[int | None, int, int], Pass] = {}
        self._derived: dict[Hashable, tuple[Array, Calls]] = {}

    def begin_step(self) -> None:
        for _, calls in self._derived.values():
            play(calls)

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
                self._lane = lane
                play(calls)
            logits[rows] = one.logits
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
            derived=self._derived,
            draw=job.draws,
            generator=lambda: self.rngs[self._lane],
        )
        gradient = self._spare if lane is None else self.shared["gradients"][lane]
        weights = watch(self.shared["weights"])
        contexts = twin_contexts(network, weights, watch(gradient[: network.trainable]), mode)
        images = np.empty((size, *network.shapes[0]), job.input_type)
        y, logits = np.empty((2, size, network.classes), job.precision)
        Z, backward = bind(network, contexts)(scaled(job.scaling, watch(images), job.precision))
        watch(logits)[:] = Z
        backward(jce_gradient(Z, watch(y), n))
        return Pass(images, y, recording.stages(self.scratch, self._own[lane]), logits)
