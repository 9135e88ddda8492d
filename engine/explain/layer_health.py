"""The vital signs of each layer at one moment of training."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..errors import GlassnetError
from ..fast.parallel.plan import plan_training
from ..nn.activations import ReLU, Sigmoid, Tanh
from ..nn.layer import Array, Layer
from ..nn.loss import jce_gradient, targets
from ..runs.run import Run
from .snapshot import Moment
from .units import training_rows

SAMPLE = 256
FLAT = 0.95
"""Beyond this share of its range, a sigmoid or tanh has under a tenth of its steepest slope."""


@dataclass(frozen=True)
class Vitals:
    """Each dictionary goes by the layer's index. ‖·‖ is the root of the sum of squares."""

    size: dict[int, float]
    """‖W‖"""
    gradient: dict[int, float]
    """‖dW‖, for a fixed sample of training images."""
    update_ratio: dict[int, float]
    """‖the latest real step‖ / ‖W‖; NaN where W is zero."""
    dead: dict[int, float]
    """For ReLU: the share of units that put out 0 for the whole sample."""
    saturated: dict[int, float]
    """For sigmoid and tanh: the share of outputs on the flat ends of the curve."""


@lru_cache(200)
def vitals(moment: Moment) -> Vitals:
    """Runs the sample forward and back as training does, but changes nothing."""
    model, dataset = moment.model(), moment.run.dataset()
    network, config = model.network, model.config
    rows = training_rows(model, dataset, SAMPLE)
    total = np.zeros(network.trainable, np.float32)
    contexts = network.contexts(model.weights.copy(), training=True)
    plan = plan_training(network, config.batch_size)
    activity: dict[int, Array] = {}
    for some in np.array_split(rows, -(-len(rows) // plan.slice_size)):
        x, tape = model.scaling(dataset.images[some]), []
        for index, (layer, context) in enumerate(zip(network.layers, contexts, strict=True)):
            x, backward = layer.forward(x, context)
            tape.append(backward)
            if isinstance(layer, ReLU | Sigmoid | Tanh):
                activity[index] = activity.get(index, 0) + _lively(layer, x) * len(some) / len(rows)
        y = targets(dataset.labels[some], network.classes, config.label_smoothing)
        d = jce_gradient(x, y) * (len(some) / len(rows))
        for backward in reversed(tape):
            d = backward(d)
        total += network.gradient(contexts)

    size = sizes(network.unpack(model.weights))
    updates = moment.run.snapshot(moment.step)["updates"]
    relu = {i for i in activity if isinstance(network.layers[i], ReLU)}
    return Vitals(
        size=size,
        gradient=sizes(network.unpack(total)),
        update_ratio={i: float(updates[i]) / s if s else float("nan") for i, s in size.items()},
        dead={i: float((a == 0).mean()) for i, a in activity.items() if i in relu},
        saturated={i: float(1 - a.mean()) for i, a in activity.items() if i not in relu},
    )


def vitals_if_kept(run: Run, step: int) -> Vitals | None:
    """None if training has dropped that snapshot since it was listed."""
    try:
        return vitals(Moment.of(run, step))
    except GlassnetError:
        if run.snapshot_path(step).exists():
            raise
        return None


def _lively(layer: Layer, A: Array) -> Array:
    """For each unit, the share of its outputs through which a gradient can pass."""
    if isinstance(layer, ReLU):
        lively = A > 0
    else:
        lively = abs(2 * A - 1 if isinstance(layer, Sigmoid) else A) < FLAT
    return np.asarray(lively.mean(axis=tuple(range(A.ndim - 1))))


def sizes(layers: list[dict[str, Array]]) -> dict[int, float]:
    """‖W‖, by the layer's index."""
    weighted = {i: own["W"].astype(np.float64) for i, own in enumerate(layers) if "W" in own}
    return {i: float(np.linalg.norm(W)) for i, W in weighted.items()}


@lru_cache(200)
def histogram(moment: Moment, layer: int, as_change: bool = False) -> tuple[Array, Array]:
    """The middles of the bins, and the density of the layer's weights in each."""
    W = layer_weights(moment, layer, as_change)
    limit = float(abs(W).max()) or 1e-3
    bins = min(61, W.size // 64 * 2 + 9)  # odd, so that 0 is in the middle of one
    density, edges = np.histogram(W, bins, (-limit, limit), density=True)
    return (edges[:-1] + edges[1:]) / 2, density


def layer_weights(moment: Moment, layer: int, as_change: bool = False) -> Array:
    """W, or W less its value at the start."""
    model = moment.model()
    W = model.network.unpack(model.weights)[layer]["W"]
    return W - layer_weights(Moment.of(moment.run, 0), layer) if as_change else W
