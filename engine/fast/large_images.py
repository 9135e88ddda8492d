"""Prediction for large images, of which even one may not fit a core's cache.

Each goes through the early layers alone. Once it has shrunk it waits for others, since the small
late layers need a batch to keep BLAS busy. Both passes are recorded, and so reuse their memory.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import prod

import numpy as np

from ..nn.blocks import leaves
from ..nn.layer import Array
from ..nn.network import Network
from ..nn.scaling import Scaling
from ..system.machine import one_blas_thread
from .layers.layout import contiguous, from_engine, scaled, to_engine
from .layers.network import all_have_twins, sequence, twin_contexts
from .replay import Replayed, Scratch

GROUP = 8
"""Images that go through the late layers together."""
LARGE = 50_000
"""Numbers in one image's output of a layer."""
NARROW = 32
"""A row of so few numbers is too short for BLAS, however many channels there are."""


class FirstLayers:
    """A network's first `depth` layers, from raw images. Safe to share between threads."""

    def __init__(self, network: Network, weights: Array, scaling: Scaling, depth: int) -> None:
        layers, shapes = network.layers[:depth], network.shapes
        contexts = twin_contexts(network, weights)[:depth]
        early = _early_layers(network, depth)
        self.shape, self._scaling, self._one_by_one = shapes[depth], scaling, early > 0
        self._early = sequence(layers[:early], shapes[0], contexts[:early])
        self._late = sequence(layers[early:], shapes[early], contexts[early:])
        self._recordable = all_have_twins(layers)
        self._idle: deque[Sequence[Callable[[Array], Array]]] = deque()

    def __call__(self, images: Array, cores: int = 1) -> Array:
        outputs = np.empty((len(images), *self.shape), np.float32)
        for _ in self.fill(outputs, images, np.arange(len(images)), cores):
            pass
        return outputs

    def fill(self, outputs: Array, images: Array, rows: Array, cores: int) -> Iterator[float]:
        """Works out images[rows], and gives the share that is done as it goes."""
        size = GROUP if self._one_by_one else 8 * GROUP

        def work(start: int) -> float:
            outputs[start : start + size] = self._group(images[rows[start : start + size]])
            return min((start + size) / len(rows), 1)

        with one_blas_thread, ThreadPoolExecutor(cores if self._recordable else 1) as threads:
            try:
                yield from threads.map(work, range(0, len(rows), size))
            finally:
                threads.shutdown(cancel_futures=True)

    def _group(self, images: Array) -> Array:
        try:
            early, late = self._idle.pop()
        except IndexError:
            early, late = self._passes()
        count = len(images)
        parts = [early(some) for some in np.split(images, count if self._one_by_one else 1)]
        if self._one_by_one and count > 1:  # so that two recordings serve for any count
            parts += parts[:1] * (GROUP - count)
        outputs = late(np.concatenate(parts))[:count]
        self._idle.append((early, late))
        return outputs

    def _passes(self) -> Sequence[Callable[[Array], Array]]:
        def early(images: Array) -> Array:
            return from_engine(self._early(scaled(self._scaling, images))[0])

        def late(x: Array) -> Array:
            return from_engine(self._late(contiguous(to_engine(x)))[0])

        if not self._recordable:
            return early, late
        scratch = Scratch()
        return Replayed(lambda _, x: early(x), scratch), Replayed(lambda _, x: late(x), scratch)


def _early_layers(network: Network, depth: int) -> int:
    """How many of the first layers take large images one at a time."""
    count = 0
    for index, (layer, shape) in enumerate(
        zip(network.layers[:depth], network.shapes, strict=False)
    ):
        inside = [each for _, *shapes in leaves([layer], shape) for each in shapes]
        if any(len(each) == 3 and each[1] > NARROW and prod(each) > LARGE for each in inside):
            count = index + 1
    return count
