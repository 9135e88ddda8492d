"""Training in this process alone, on whole batches of real arrays. Nothing is recorded."""

from collections.abc import Iterator

import numpy as np

from ..nn import training
from ..nn.layer import Array
from ..nn.loss import targets
from ..system.machine import one_blas_thread
from .layers.context import Mode
from .layers.layout import scaled
from .layers.loss import jce_gradient
from .layers.network import bind, twin_contexts
from .parallel.job import Job
from .parallel.plan import slice_size
from .update import moment_units, update

RatedBatches = Iterator[tuple[Array, Array, float]]


class Solo:
    """Stands in for a `Team` where some layer has no twin. The other layers use theirs."""

    def __init__(self, job: Job) -> None:
        self.job, layout, trainable = job, job.layout(1), job.network.trainable
        self.weights, moments, self.images, self.labels = (
            np.zeros(*layout[name]) for name in ("weights", "moments", "images", "labels")
        )
        self.moments, self.last_step = moments[:, :trainable], np.zeros(trainable, job.precision)

    def assemble(self) -> None:
        """There is nobody to wait for."""

    def close(self) -> None:
        """Nor anybody to send home."""

    def train(self, count: int, step: int, rates: Array) -> Array:
        job, images, lanes = self.job, self.images[:count], self.job.plan.lanes
        for lane in range(lanes):  # the same warps as a team's
            rng = job.begin_round(step, lane, images)
        y = targets(self.labels[:count], job.network.classes, job.smoothing, job.precision)
        edges = range(job.batch_size, count, job.batch_size)
        batches = zip(np.split(images, edges), np.split(y, edges), rates.tolist(), strict=True)
        with one_blas_thread, np.errstate(all="ignore"):
            return np.concatenate(list(self._steps(batches, step, rng)))

    def logits(self, images: Array, rows: Array) -> Array:
        size = min(slice_size(self.job.network), 256)
        parts = np.split(rows, range(size, len(rows), size))
        with one_blas_thread, np.errstate(all="ignore"):
            return np.concatenate([self._logits(images[part]) for part in parts])

    def _logits(self, images: Array) -> Array:
        job = self.job
        forward = bind(job.network, twin_contexts(job.network, self.weights))
        return forward(scaled(job.scaling, images, job.precision))[0]

    def _steps(self, batches: RatedBatches, done: int, rng: np.random.Generator) -> Iterator[Array]:
        job, g = self.job, self.last_step
        mode = Mode(True, rng, keeps_statistics=True, draw=job.draws)
        forward = bind(job.network, twin_contexts(job.network, self.weights, g, mode))
        for t, (images, y, alpha) in enumerate(batches, start=done + 1):
            Z, backward = forward(scaled(job.scaling, images, job.precision))
            backward(jce_gradient(Z, y, len(y)))
            update(job.rule, self.weights[: len(g)], g, self.moments, alpha, t)
            yield Z


class Plain(Solo):
    """Trains with the textbook code in `nn/`, and no twin."""

    def _logits(self, images: Array) -> Array:
        job = self.job
        return job.network.trace(self.weights, job.scaling(images, job.precision))[-1]

    def _steps(self, batches: RatedBatches, done: int, rng: np.random.Generator) -> Iterator[Array]:
        job, units = self.job, moment_units(self.job.rule.optimizer).astype(self.job.precision)
        inputs = ((job.scaling(images, job.precision), y, alpha) for images, y, alpha in batches)
        moments = self.moments * units
        steps = training.train(job.network, self.weights, inputs, job.rule, moments, rng, done)
        for Z, self.last_step in steps:
            yield Z
        self.moments[:] = moments / units
