"""What the layers and their units put out. A convolution's unit is a whole feature map."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..nn.dense import Flatten
from ..nn.dropout import Dropout
from ..nn.layer import Array
from ..nn.network import Network
from ..nn.notation import format_layer
from ..training.model import Model
from .budget import PREDICTING, TRACING, batches
from .diagram.inlining import Gate, inlined
from .diagram.stages import Stage


def layer_names(network: Network) -> dict[int, str]:
    """By index, the layers that act in prediction: "1. conv 16", "2. relu", "3. output"."""
    hidden = enumerate(network.layers[:-1])
    kinds = {i: format_layer(a) for i, a in hidden if not isinstance(a, Flatten | Dropout)}
    kinds[len(network.layers) - 1] = "output"
    return {i: f"{number}. {kind}" for number, (i, kind) in enumerate(kinds.items(), start=1)}


def features(model: Model, images: Array) -> Array:
    """(n, features): what the output layer reads. With no hidden layer, that is the pixels."""
    depth = len(inlined(model.network).layers) - 1
    return np.concatenate(list(_passes(model, images, depth)))


def responses(model: Model, images: Array, stage: Stage) -> Array:
    """(n, units): what a stage's units pass on; for a feature map, its highest value."""
    passes = _passes(model, images, stage.stop)
    return np.concatenate([y.reshape(len(y), -1, stage.count).max(axis=1) for y in passes])


def feature_maps(model: Model, images: Array, stage: Stage, unit: int) -> Array:
    """(n, height, width): where one filter finds its pattern, and 0 elsewhere."""
    return np.concatenate([y[..., unit].clip(0) for y in _passes(model, images, stage.active)])


def logits_without(model: Model, images: Array, stage: Stage, unit: int) -> Array:
    """The logits when that unit passes on nothing but 0."""
    depth = len(inlined(model.network).layers)
    return np.concatenate(list(_passes(model, images, depth, stage.without(unit), stage.start)))


def _passes(
    model: Model, images: Array, depth: int, gate: Gate | None = None, gated_from: int = 0
) -> Iterator[Array]:
    """Sends the images through the first `depth` inlined layers, a few at a time.

    The fast path knows only whole blocks and no gate, so the textbook code does the rest.
    """
    network = inlined(model.network)
    whole = [*network.origins, len(model.network.layers)][gated_from if gate else depth]
    start = sum(origin < whole for origin in network.origins)
    for some in batches(model.network, images, PREDICTING if start == depth else TRACING):
        x = model.outputs(some, whole) if whole else model.scaling(some)
        for y, _ in islice(network.steps(model.weights, x, start, gate), depth - start):
            x = y
        yield x
