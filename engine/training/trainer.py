"""The training loop, with no files in it. The Python API and the worker both drive this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf, isfinite, log, nan
from time import perf_counter
from typing import Any, Self

import numpy as np

from ..data.catalog import load_dataset
from ..data.dataset import Dataset, DatasetInfo
from ..errors import GlassnetError
from ..fast.layers.network import all_have_twins
from ..fast.parallel.job import Job
from ..fast.parallel.plan import plan_training, training_bytes
from ..fast.parallel.team import Team
from ..fast.solo import Plain, Solo
from ..nn.calibration import fit_temperature
from ..nn.layer import Array
from ..nn.loss import score
from ..nn.network import Network
from ..nn.optimizers import OPTIMIZERS
from ..nn.scaling import Scaling
from ..nn.training import UpdateRule
from ..system.machine import usable_cores, usable_memory
from .batches import Examples, Feed
from .config import RunConfig
from .frozen_start import UNSCALED, FrozenStart, frozen_depth, head_of, head_places
from .model import Model, input_scaling, score_rows
from .pretrained import starting_weights
from .progress import Point, Progress

PROBE_IMAGES = 500
BLOW_UP = 100
"""A run has diverged when its JCE is this many times that of its untrained network."""


class DivergedError(GlassnetError):
    """The weights have blown up. Those of the best finished epoch are still good."""


def checked_network(config: RunConfig, info: DatasetInfo, plain: bool = False) -> Network:
    """The network, if it fits the pictures and this computer's memory."""
    network = config.network(info.shape, len(info.classes))
    head = head_of(network, 0 if plain else frozen_depth(config, network, info))
    needed = training_bytes(head, min(config.batch_size, sum(info.sizes)), usable_cores(), plain)
    if needed > (free := usable_memory()):
        raise GlassnetError(
            f"This network and batch size need about {needed / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB is free. Use fewer units or filters, or a smaller batch."
        )
    return network


def update_rule(config: RunConfig, network: Network) -> UpdateRule:
    optimizer = OPTIMIZERS[config.optimizer](config.beta1, config.beta2)
    decay = config.weight_decay if "weight_decay" in optimizer.settings else 0.0
    return UpdateRule(optimizer, network.weight_count, config.l2, decay, config.l1)


def make_job(
    config: RunConfig, network: Network, feed: Feed, scaling: Scaling | None = None
) -> Job:
    batch_size = min(config.batch_size, len(feed))
    return Job(
        network,
        scaling or input_scaling(config, feed.dataset.info),
        update_rule(config, network),
        plan_training(network, batch_size),
        batch_size,
        config.label_smoothing,
        config.augmentation if feed.dataset.info.has_images else None,
        config.seed,
        feed.dataset.images.dtype,
    )


def team_for(job: Job, cores: int, plain: bool = False) -> Team | Solo:
    if plain:
        return Plain(job)
    return Team(job, cores) if all_have_twins(job.network.layers) else Solo(job)


class Trainer:
    """Trains in memory. Close it, or use `with`, to end its helper processes early.

    A `plain` one uses the textbook code in `nn/` alone, in this process. `on_features` hears how
    far a frozen start has got through the images; the team then trains only the network's head.
    """

    def __init__(
        self,
        config: RunConfig,
        dataset: Dataset | None = None,
        *,
        cores: int | None = None,
        plain: bool = False,
        weights: Array | None = None,
        extra: Examples | None = None,
        on_features: Callable[[float], object] = lambda done: None,
    ) -> None:
        self.config = config
        self.dataset = dataset or load_dataset(config.dataset)
        info, cores = self.dataset.info, cores or usable_cores()
        self.network = network = checked_network(config, info, plain)
        if weights is None:
            weights = starting_weights(config, network, np.random.default_rng([config.seed, 0]))
        inputs, scaling = self.dataset, input_scaling(config, info)
        if depth := 0 if plain else frozen_depth(config, network, info):
            start = FrozenStart(network, weights, scaling, depth)
            (inputs, extra), scaling = start.features(inputs, extra, cores, on_features), UNSCALED
        self.feed = Feed(config, inputs, extra)
        job = make_job(config, head_of(network, depth), self.feed, scaling)
        self.batch_size = job.batch_size
        self.team = team_for(job, cores, plain)
        self.team.weights[:] = weights[head_places(network, job.network)]
        self.frozen = weights[network.unfrozen :]
        self.best = weights[: network.unfrozen]
        """The weights of the best epoch so far, without the frozen ones."""
        self.progress = Progress(steps_per_epoch=-(-len(self.feed) // self.batch_size))
        self._rounds: list[tuple[float, float, int]] = []
        """JCE, accuracy and the count of images, for each round since the last point."""
        self._before = self._rounds[:]
        self._update(start_jce=self._validate(inputs.validation[:PROBE_IMAGES])[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.team.close()

    @property
    def unfrozen(self) -> Array:
        """The weights that change, as they are now. Writing to them changes the network."""
        return self.team.weights[: self.network.unfrozen]

    @property
    def best_weights(self) -> Array:
        return np.concatenate([self.best, self.frozen])

    @property
    def finished(self) -> bool:
        return self.progress.epoch >= self.config.total_epochs or self.out_of_patience

    @property
    def out_of_patience(self) -> bool:
        at = self.progress
        best_epoch = at.peak[0] if at.peak else at.best_epoch
        waited = at.epoch - max(best_epoch, self.config.cycle(at.epoch)[0])
        return 0 < self.config.patience <= waited

    @property
    def epoch_is_over(self) -> bool:
        return self.progress.step == (self.progress.epoch + 1) * self.progress.steps_per_epoch

    def train_epoch(self) -> Point:
        """Trains for one epoch and scores it. After the last one, the schedule starts again."""
        if self.finished:
            self.extend(self.config.epochs)
        while not self.epoch_is_over:
            self.train_round()
        return self.end_epoch()

    def model(self) -> Model:
        """The network at its best epoch so far."""
        return Model(self.config, self.dataset.info, self.best_weights, self.progress.temperature)

    def set_learning_rate(self, rate: float) -> None:
        step = self.progress.step
        earlier = [change for change in self.config.rate_changes if change[0] < step]
        self.config = self.config.replace(rate_changes=[*earlier, (step, rate)])

    def extend(self, epochs: int) -> None:
        """Adds a new cycle of the schedule, after those already planned."""
        start = self.progress.epoch if self.finished else self.config.total_epochs
        earlier = [cycle for cycle in self.config.cycles if cycle[0] < start]
        self.config = self.config.replace(cycles=[*earlier, (start, epochs)])

    def train_round(self) -> None:
        """A fraction of a second's steps. Everything else happens between rounds."""
        self.team.assemble()
        with self.timed():
            at, team, size = self.progress, self.team, self.batch_size
            done = at.step - at.epoch * at.steps_per_epoch
            steps = min(team.job.plan.round_steps, at.steps_per_epoch - done)
            count = self.feed.load(
                at.epoch, done * size, (done + steps) * size, team.images, team.labels
            )
            rates = self.config.rates(at.step + np.arange(steps), at.steps_per_epoch)
            Z = team.train(count, at.step, rates)
            self._update(step=at.step + steps, images=at.images + count)
            if not (np.isfinite(Z).all() and np.isfinite(team.weights).all()):
                raise self._diverged("its numbers grew until they overflowed")
            jce, accuracy = score(np.asfortranarray(Z), team.labels[:count])
            if jce > BLOW_UP * max(at.start_jce or 0, log(self.network.classes)):
                raise self._diverged(f"its JCE shot up to {jce:.3g}")
            if isfinite(jce):
                self._rounds.append((jce, accuracy, count))

    def probe(self) -> Point:
        """A point within an epoch, from a sample of the validation images."""
        rows = self.feed.dataset.validation[:PROBE_IMAGES]
        return self._point(*self._validate(rows)[:2], whole=False)

    def end_epoch(self) -> Point:
        """Scores all validation images, and keeps the weights if they are the best so far."""
        inputs, at = self.feed.dataset, self.progress
        jce, accuracy, Z = self._validate(rows := inputs.validation)
        point = self._point(jce, accuracy, whole=True)
        self._update(epoch=at.epoch + 1)
        if jce is not None and accuracy is not None:
            _, *peak = at.peak or (0, at.val_accuracy or 0, at.val_jce or inf)
            if (accuracy, -jce) > (peak[0], -peak[1]):
                self._update(peak=(at.epoch + 1, accuracy, jce))
            elif self.dataset.info.can_choose and self.config.keep == "best":
                return point
        self.best = self.unfrozen.copy()
        self._update(best_step=at.step, best_epoch=at.epoch + 1, val_accuracy=accuracy, val_jce=jce)
        if self.dataset.info.can_choose:
            self._update(temperature=fit_temperature(Z, inputs.labels[rows[: len(Z)]]))
        return point

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Counts what happens inside as training time."""
        start = perf_counter()
        yield
        self._update(train_seconds=self.progress.train_seconds + perf_counter() - start)

    def _update(self, **changes: Any) -> None:
        self.progress = self.progress.model_copy(update=changes)

    def _validate(self, rows: Array) -> tuple[float | None, float | None, Array]:
        """JCE, accuracy, and the logits of as many of the first rows as are scored at once."""
        first: list[Array] = []

        def logits(some: Array) -> Array:
            Z = np.asfortranarray(self.team.logits(self.feed.dataset.images, some))
            if not np.isfinite(Z).all():
                raise self._diverged("its outputs overflowed")
            first[:] = first or [Z]
            return Z

        scores = score_rows(logits, self.feed.dataset, rows)
        return (*scores, first[0]) if scores else (None, None, np.empty(0))

    def _point(self, jce: float | None, accuracy: float | None, *, whole: bool) -> Point:
        at, rounds, self._rounds = self.progress, self._rounds, []
        if len(rounds) == len(self._before) == 1 and rounds[0][2] < self._before[0][2]:
            rounds = self._before + rounds  # an epoch's last few images would make a spike alone
        self._before, seen = rounds[-1:], np.array(rounds)
        train = np.average(seen[:, :2], 0, seen[:, 2]).tolist() if len(seen) else (nan, nan)
        rate = float(self.config.rates(np.array([max(at.step - 1, 0)]), at.steps_per_epoch)[0])
        validation = (nan, nan) if jce is None or accuracy is None else (jce, accuracy)
        epoch = at.step / at.steps_per_epoch
        return Point(at.step, epoch, at.train_seconds, rate, train[0], train[1], *validation, whole)

    def _diverged(self, symptom: str) -> DivergedError:
        at, config = self.progress, self.config
        rate = config.rate_at(at.step)
        cause = f"The learning rate, {rate:g}, is probably too high for this network"
        if 2 * rate * config.l2 > 1:
            cause = f"With L2 at {config.l2:g}, a learning rate of {rate:g} overshoots at each step"
        return DivergedError(f"Training diverged in epoch {at.epoch + 1}: {symptom}. {cause}.")
