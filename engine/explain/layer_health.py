"""How well each layer is learning, at one step of training. A block counts as one layer."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from ..errors import GlassnetError
from ..nn.blocks import Block, Frozen, chain
from ..nn.layer import Array, Backward, Context, Layer
from ..nn.loss import jce_gradient, targets
from ..nn.network import Network
from ..runs.run import Run
from .budget import TRACING, OnProgress, affordable, batches, unheard
from .diagram.inlining import inlined
from .diagram.stages import Stage
from .snapshot import Snapshot, training_sample

SAMPLE, SAMPLE_SECONDS = 256, 0.2
FEWEST_SNAPSHOTS, HISTORY_SECONDS = 5, 1.5
FLAT = 0.95
"""Beyond this share of its range, a sigmoid or tanh has under a tenth of its steepest slope."""


@dataclass(frozen=True)
class LayerHealth:
    """Each dictionary goes by the layer's index. ‖·‖ is the root of the sum of squares."""

    images: int
    """The size of the fixed sample of training images."""
    size: dict[int, float]
    """‖W‖"""
    gradient: dict[int, float]
    """‖dW‖"""
    update_ratio: dict[int, float]
    """‖the latest real step‖ / ‖W‖; NaN where W is zero."""
    dead: dict[int, float]
    """For ReLU: the share of units that put out 0 for the whole sample. A block's worst."""
    saturated: dict[int, float]
    """For sigmoid and tanh: the share of outputs on the flat ends of the curve."""


@dataclass(frozen=True)
class _Watched(Layer):
    """An activation that notes, for each image and unit, how often a gradient can pass."""

    activation: Layer
    low: float
    high: float
    passing: list[Array] = field(default_factory=list)

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        A, backward = self.activation.forward(x, context)
        if self.high == np.inf:
            passes = self.low < A
        else:
            passes = abs(2 * A - self.low - self.high) < FLAT * (self.high - self.low)
        self.passing.append(passes.mean(axis=tuple(range(1, A.ndim - 1))))
        return A, backward


@lru_cache(200)
def layer_health(snapshot: Snapshot) -> LayerHealth:
    """Runs the sample forward and back as training does, but changes nothing."""
    model, dataset = snapshot.run.model(snapshot.step), snapshot.run.dataset()
    network, config = model.network, model.config
    watched: list[tuple[int, _Watched]] = []

    def watch(index: int, layer: Layer) -> Layer:
        if layer.output_range:
            watched.append((index, layer := _Watched(layer, *layer.output_range)))
        return layer

    # A frozen start has no health to measure, so the fast path takes the images through it.
    start = [type(layer) is Frozen for layer in network.layers].index(False)
    later = enumerate(network.layers[start:], start)
    layers = [with_leaves(layer, partial(watch, index)) for index, layer in later]
    contexts = network.contexts(model.weights.copy(), training=True)
    rows = training_sample(config, dataset, _sample_size(network))
    total = np.zeros(network.trainable, np.float32)
    fewest = 2 if network.unfrozen > network.trainable else 1  # batch normalisation needs two
    for some in batches(network, rows, TRACING, fewest):
        images = dataset.images[some]
        x = model.outputs(images, start) if start else model.scaling(images)
        Z, backward = chain(layers, x, contexts[start:])
        y = targets(dataset.labels[some], network.classes, config.label_smoothing)
        backward(jce_gradient(Z, y) * (len(some) / len(rows)))
        total += network.gradient(contexts)
        del backward  # it holds every layer's output

    dead: dict[int, float] = defaultdict(float)
    saturated: dict[int, float] = defaultdict(float)
    for index, each in watched:
        passing = np.concatenate(each.passing).mean(axis=0)
        if each.high == np.inf:
            dead[index] = max(dead[index], float((passing == 0).mean()))
        else:
            saturated[index] = max(saturated[index], float(1 - passing.mean()))
    size, updates = _sizes(network, model.weights), snapshot.run.snapshot(snapshot.step)["updates"]
    ratios = {i: float(updates[i]) / s if s else float("nan") for i, s in size.items()}
    return LayerHealth(len(rows), size, _sizes(network, total), ratios, {**dead}, {**saturated})


def health_history(run: Run, progress: OnProgress = unheard) -> dict[int, LayerHealth]:
    """By step, for as many of the run's snapshots as can be afforded."""
    steps, images, history = run.snapshots(), _sample_size(run.network), {}
    count = affordable(run.network, images * len(steps), HISTORY_SECONDS, TRACING) // images
    chosen = spread(steps, max(count, FEWEST_SNAPSHOTS))
    for done, step in enumerate(chosen):
        progress(done / len(chosen))
        try:
            history[step] = layer_health(Snapshot.of(run, step))
        except GlassnetError:
            if run.snapshot_path(step).exists():  # or else training has just dropped it
                raise
    return history


def spread(steps: list[int], most: int) -> list[int]:
    """The first, the last, and others evenly between."""
    return sorted({steps[round(place)] for place in np.linspace(0, len(steps) - 1, most)})


def with_leaves(layer: Layer, change: Callable[[Layer], Layer]) -> Layer:
    """The layer changed; or for a block, each layer however deep inside."""
    if isinstance(layer, Block):
        return replace(layer, layers=tuple(with_leaves(each, change) for each in layer.layers))
    return change(layer)


@lru_cache(200)
def histogram(
    snapshot: Snapshot, layer: int | Stage, as_change: bool = False
) -> tuple[Array, Array]:
    """The middles of the bins, and the density of the layer's weights in each."""
    W = layer_weights(snapshot, layer, as_change)
    limit = float(abs(W).max()) or 1e-3
    bins = min(61, W.size // 64 * 2 + 9)  # odd, so that 0 is in the middle of one
    density, edges = np.histogram(W, bins, (-limit, limit), density=True)
    return (edges[:-1] + edges[1:]) / 2, density


def layer_weights(snapshot: Snapshot, layer: int | Stage, as_change: bool = False) -> Array:
    """W, or W less its value at the start. Several arrays come as one row."""
    network, weights = snapshot.run.network, snapshot.run.snapshot(snapshot.step)["weights"]
    network, index = (
        (inlined(network), layer.start) if isinstance(layer, Stage) else (network, layer)
    )
    arrays = network.unpack(weights)[index]
    found = [arrays[name] for name, p in network.parameters[index].items() if p.role == "weight"]
    W = found[0] if len(found) == 1 else np.concatenate(found, axis=None)
    return W - layer_weights(Snapshot.of(snapshot.run, 0), layer) if as_change else W


def _sample_size(network: Network) -> int:
    return affordable(network, SAMPLE, SAMPLE_SECONDS, TRACING)


def _sizes(network: Network, vector: Array) -> dict[int, float]:
    """‖W‖ in the weights or in a gradient, for each layer that learns."""
    learnt = (
        [vector[at] for at in places.values() if at.stop <= network.weight_count]
        for places in network.places
    )
    return {index: _norm(arrays) for index, arrays in enumerate(learnt) if arrays}


def _norm(rows: Iterable[Array]) -> float:
    return float(sum(np.einsum("i,i", row, row, dtype=np.float64) for row in rows) ** 0.5)
