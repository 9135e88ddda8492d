"""A trained network with all that it needs to classify images."""

import hashlib
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from ..data.dataset import Dataset, DatasetInfo
from ..errors import GlassnetError
from ..fast.large_images import FirstLayers
from ..fast.layers.context import Forward
from ..fast.layers.layout import scaled
from ..fast.layers.loss import softmax
from ..fast.layers.network import all_have_twins, bind, twin_contexts
from ..fast.parallel.plan import slice_size
from ..fast.replay import Replayed, aligned
from ..nn.layer import Array
from ..nn.loss import score
from ..nn.network import Network
from ..nn.scaling import Scaling
from ..system.machine import one_blas_thread, usable_cores
from .config import RunConfig
from .pretrained import is_pretrained, pretrained_scaling

MOST_AT_ONCE = 8_000_000
"""About how many numbers scoring may hold."""
FEW = 4
"""Batches up to this size, and whole slices, are worth recording."""
SMALLEST_SLICE = 16
"""Smaller slices mean large pictures. Those have a path of their own."""


def weights_digest(weights: Array) -> str:
    return hashlib.sha256(weights.data).hexdigest()[:32]


def input_scaling(config: RunConfig, info: DatasetInfo) -> Scaling:
    """Only pixels have a range, 0..255, to scale by."""
    if is_pretrained(config):
        return pretrained_scaling(info.shape[-1])
    in_range = info.has_images and config.inputs == "unit"
    return Scaling() if in_range else Scaling(info.mean, info.deviation)


def rows_at_once(info: DatasetInfo) -> int:
    return max(MOST_AT_ONCE // (4 * len(info.classes) + prod(info.shape) // 4), 1)


def score_rows(
    logits: Callable[[Array], Array], dataset: Dataset, rows: Array
) -> tuple[float, float] | None:
    """JCE and accuracy, a part of the rows at a time. None if there are no rows."""
    size = rows_at_once(dataset.info)
    parts = [rows[start : start + size] for start in range(0, len(rows), size)]
    if not parts:
        return None
    # With the classes down the columns, NumPy reduces each example's logits far faster.
    scores = [score(np.asfortranarray(logits(part)), dataset.labels[part]) for part in parts]
    jce, accuracy = np.average(scores, 0, [len(part) / len(rows) for part in parts]).tolist()
    return jce, accuracy


@dataclass(frozen=True, eq=False)
class Model:
    """Safe to share between threads."""

    config: RunConfig
    info: DatasetInfo
    weights: Array
    temperature: float = 1.0
    """Logits are divided by this before softmax; it is fitted on validation data."""

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts without recordings, which work only on their own memory."""
        return Model, (self.config, self.info, self.weights, self.temperature)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    @cached_property
    def network(self) -> Network:
        return self.config.network(self.info.shape, len(self.classes))

    @cached_property
    def scaling(self) -> Scaling:
        return input_scaling(self.config, self.info)

    @cached_property
    def slice_size(self) -> int:
        return slice_size(self.network)

    @cached_property
    def _forward(self) -> Forward:
        weights = aligned(self.weights.nbytes).view(self.weights.dtype)
        weights[:] = self.weights
        return bind(self.network, twin_contexts(self.network, weights))

    @cached_property
    def _first_layers(self) -> Callable[[int], FirstLayers]:
        return lru_cache(3)(partial(FirstLayers, self.network, self.weights, self.scaling))

    @cached_property
    def _recordable(self) -> bool:
        return all_have_twins(self.network.layers)

    @cached_property
    def _threads(self) -> int:
        """A user's layer may not be safe in several."""
        return usable_cores() if self._recordable else 1

    @cached_property
    def _idle(self) -> dict[bool, deque[Replayed]]:
        """Recordings that no thread is playing, of logits and of probabilities."""
        return {False: deque(), True: deque()}

    def logits(self, images: ArrayLike) -> Array:
        """(n, classes), for pixels in 0..255 shaped (n, height, width[, channels])."""
        return self._predict(self._as_batch(images), False)

    def probabilities(self, images: ArrayLike) -> Array:
        """Calibrated probabilities, (n, classes), for images that are in the dataset's form."""
        return self._predict(self._as_batch(images), True)

    def outputs(self, images: ArrayLike, depth: int) -> Array:
        """What the first `depth` layers make of the images."""
        return self._first_layers(depth)(self._as_batch(images), self._threads)

    def accuracy(self, dataset: Dataset, rows: Array) -> float | None:
        """On those rows, if there are any, in little memory however many classes there are."""
        found = score_rows(lambda some: self.logits(dataset.images[some]), dataset, rows)
        return found[1] if found else None

    def _predict(self, batch: Array, calibrated: bool) -> Array:
        size = self.slice_size
        if size < SMALLEST_SLICE:
            Z = self.outputs(batch, len(self.network.layers))
            return softmax(Z / self.temperature) if calibrated and len(Z) else Z
        if 0 < len(batch) <= size:
            if not self._recordable or FEW < len(batch) < size:
                with one_blas_thread:
                    return self._function(calibrated)(None, batch)
            idle = self._idle[calibrated]
            try:
                replayed = idle.pop()
            except IndexError:
                replayed = Replayed(self._function(calibrated))
            output = replayed(batch)
            idle.append(replayed)
            return output
        outputs = np.empty((len(batch), len(self.classes)), np.float32)
        starts, cores = iter(range(0, len(batch), size)), self._threads

        def fill(_: int) -> None:
            for start in starts:
                rows = slice(start, start + size)
                outputs[rows] = self._predict(batch[rows], calibrated)

        with one_blas_thread, ThreadPoolExecutor(cores) as threads:
            list(threads.map(fill, range(cores)))
        return outputs

    def _function(self, calibrated: bool) -> Callable[[object, Array], Array]:
        forward, scaling, temperature = self._forward, self.scaling, self.temperature

        def output(_: object, images: Array) -> Array:
            Z = forward(scaled(scaling, images))[0]
            return softmax(Z / temperature) if calibrated else Z

        return output

    def _as_batch(self, images: ArrayLike) -> Array:
        given = np.asarray(images)
        batch = given[..., None] if given.ndim == len(self.info.shape) == 3 else given
        if batch.shape[1:] != self.info.shape:
            wanted = ", ".join(map(str, self.info.shape))
            raise GlassnetError(f"Images must be shaped (n, {wanted}), not {given.shape}.")
        return batch
