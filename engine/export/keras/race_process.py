"""Keras's side of the race. This runs in the TensorFlow process."""

from collections.abc import Iterator
from math import nan
from time import perf_counter
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from ...nn.layer import Array
from ...nn.loss import score, targets
from ...runs.run import Run
from ...runs.worker import FEWEST_POINTS
from ...training.batches import Feed
from ...training.trainer import PROBE_IMAGES, make_job
from .process import OnProgress
from .race import RaceResult
from .twin import twin, twin_optimizer

MOST_STEPS_PER_CALL = 32
"""Keras's steps_per_execution: it spreads the cost of calling from Python over many steps."""


class Batches:
    """The batches and the learning rates of a run's first `steps` steps."""

    def __init__(self, run: Run, steps: int) -> None:
        self.config, self.dataset, self.steps = run.config, run.dataset(), steps
        self.feed = Feed(self.config, self.dataset, run.extra_examples())
        self.job = make_job(self.config, run.network, self.feed)
        self.size, self.plan = self.job.batch_size, self.job.plan
        self.per_epoch = -(-len(self.feed) // self.size)

    def epoch(self, epoch: int) -> tf.data.Dataset:
        steps = min(self.per_epoch, self.steps - epoch * self.per_epoch)
        info = self.dataset.info
        kinds = (
            tf.TensorSpec((None, *info.shape), self.dataset.images.dtype),
            tf.TensorSpec((None, len(info.classes)), tf.float32),
        )
        rounds = tf.data.Dataset.from_generator(
            lambda: self._rounds(epoch, steps), output_signature=kinds
        )
        batches = rounds.prefetch(1).flat_map(
            lambda x, y: tf.data.Dataset.from_tensors((x, y)).rebatch(self.size)
        )
        return batches.apply(tf.data.experimental.assert_cardinality(steps))

    def _rounds(self, epoch: int, steps: int) -> Iterator[tuple[Array, Array]]:
        """Cut into rounds and lanes as in training, since those seed the augmentation."""
        config, info, lanes = self.config, self.dataset.info, self.plan.lanes
        for done in range(0, steps, self.plan.round_steps):
            start, stop = done * self.size, min(done + self.plan.round_steps, steps) * self.size
            images = np.empty((stop - start, *info.shape), self.dataset.images.dtype)
            labels = np.empty(stop - start, np.int32)
            count = self.feed.load(epoch, start, stop, images, labels)
            step = epoch * self.per_epoch + done
            for lane in range(lanes):
                self.job.begin_round(step, lane, images[:count])
            yield images[:count], targets(labels[:count], len(info.classes), config.label_smoothing)


class RateTable(keras.optimizers.schedules.LearningRateSchedule):  # type: ignore[misc]
    def __init__(self, rates: Array) -> None:
        self.rates = tf.constant(rates, tf.float32)

    def __call__(self, step: Any) -> Any:
        return tf.gather(self.rates, tf.minimum(step, len(self.rates) - 1))


class PlainJCE(keras.metrics.Mean):  # type: ignore[misc]
    """JCE as a run plots it: no smoothing, no L2, and only over pictures that have a class."""

    def update_state(self, y: Any, Z: Any, sample_weight: Any = None) -> None:
        surprise = ops.sparse_categorical_crossentropy(ops.argmax(y, 1), Z, from_logits=True)
        super().update_state(surprise, ops.cast(ops.max(y, 1) > ops.min(y, 1), "float32"))


class Referee(keras.callbacks.Callback):  # type: ignore[misc]
    """Holds the stopwatch, and stops it to score the validation images."""

    def __init__(self, batches: Batches, jce: PlainJCE, progress: OnProgress) -> None:
        super().__init__()
        self.batches, self.jce, self.progress = batches, jce, progress
        self.points: list[tuple[float, ...]] = []
        self.seconds, self.scored_at = 0.0, 0

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.began = perf_counter()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.seconds += perf_counter() - self.began
        step, total = int(self.model.optimizer.iterations), self.batches.steps
        whole = step % self.batches.per_epoch == 0
        if whole or step == total or step - self.scored_at >= total // FEWEST_POINTS:
            self.record(step, float(self.jce.result()), whole=whole)
            self.jce.reset_state()
        self.progress(step / total)

    def record(self, step: int, train_jce: float, *, whole: bool) -> None:
        dataset = self.batches.dataset
        rows = dataset.validation[: None if whole else PROBE_IMAGES]
        parts = np.array_split(rows, len(rows) // 256 + 1)
        validation = (nan, nan)
        if len(rows):
            Z = np.concatenate([self.model.predict_on_batch(dataset.images[p]) for p in parts])
            validation = score(Z, dataset.labels[rows])
        self.points.append((step / self.batches.per_epoch, self.seconds, train_jce, *validation))
        self.scored_at = step


def repeat(run: Run, steps: int, progress: OnProgress) -> RaceResult:
    start, batches, jce = run.model(0), Batches(run, steps), PlainJCE(name="jce")
    model = twin(start.network, start.weights, run.config, scaling=start.scaling)
    model.compile(
        twin_optimizer(
            run.config, RateTable(run.config.rates(np.arange(steps), batches.per_epoch))
        ),
        keras.losses.CategoricalCrossentropy(from_logits=True),
        metrics=[jce],
        steps_per_execution=max(
            1, min(steps // FEWEST_POINTS, batches.per_epoch, MOST_STEPS_PER_CALL)
        ),
    )
    _warm_up(model, batches)

    referee = Referee(batches, jce, progress)
    referee.set_model(model)
    referee.record(0, nan, whole=False)
    for epoch in range(-(-steps // batches.per_epoch)):
        model.fit(batches.epoch(epoch), shuffle=False, verbose=0, callbacks=[referee])
    epochs, rest = divmod(steps, batches.per_epoch)
    columns = ("epoch", "seconds", "train_jce", "val_jce", "val_accuracy")
    return RaceResult(
        steps=steps,
        images_per_second=(epochs * len(batches.feed) + rest * batches.size) / referee.seconds,
        **dict(zip(columns, np.transpose(referee.points).tolist(), strict=True)),
    )


def _warm_up(model: keras.Model, batches: Batches) -> None:
    """Takes a step and undoes it, so that compiling is not counted as training."""
    model.optimizer.build(model.trainable_variables)
    saved = [(v, v.numpy()) for v in (*model.weights, *model.optimizer.variables)]
    model.fit(batches.epoch(0).take(1), shuffle=False, verbose=0)
    for variable, value in saved:
        variable.assign(value)
