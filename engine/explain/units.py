"""What the layers and their units put out. A convolution's unit is a whole feature map."""

from collections.abc import Iterator

import numpy as np

from ..nn.dense import Flatten
from ..nn.dropout import Dropout
from ..nn.layer import Array
from ..nn.network import Network
from ..nn.notation import format_layer
from ..training.model import Model
from .budget import TRACING, batches
from .diagram.stages import Stage


def layer_names(network: Network) -> dict[int, str]:
    """By index, the layers that act in prediction: "1. conv 16", "2. relu", "3. output"."""
    hidden = enumerate(network.layers[:-1])
    kinds = {i: format_layer(a) for i, a in hidden if not isinstance(a, Flatten | Dropout)}
    kinds[len(network.layers) - 1] = "output"
    return {i: f"{number}. {kind}" for number, (i, kind) in enumerate(kinds.items(), start=1)}


def features(model: Model, images: Array) -> Array:
    """(n, features): what the output layer reads. With no hidden layer, that is the pixels."""
    return np.concatenate(list(_passes(model, images, len(model.network.layers) - 1)))


def responses(model: Model, images: Array, stage: Stage) -> Array:
    """(n, units): what a stage's units pass on; for a feature map, its highest value."""
    passes = _passes(model, images, stage.stop)
    return np.concatenate([y.reshape(len(y), -1, stage.count).max(axis=1) for y in passes])


def feature_maps(model: Model, images: Array, stage: Stage, unit: int) -> Array:
    """(n, height, width): where one filter finds its pattern, and 0 elsewhere."""
    return np.concatenate([y[..., unit].clip(0) for y in _passes(model, images, stage.active)])


def logits_without(model: Model, images: Array, stage: Stage, unit: int) -> Array:
    """The logits when that unit passes on nothing but 0."""
    return np.concatenate(list(_passes(model, images, len(model.network.layers), (stage, unit))))


def _passes(
    model: Model, images: Array, depth: int, off: tuple[Stage, int] | None = None
) -> Iterator[Array]:
    """Sends the images through the first `depth` layers, a few at a time."""
    network = model.network
    if depth and not off:
        yield from (model.outputs(some, depth) for some in batches(network, images))
        return
    steps = list(zip(network.layers, network.contexts(model.weights), strict=True))
    for some in batches(network, images, TRACING):
        x = model.scaling(some)
        for place, (layer, context) in enumerate(steps[:depth], start=1):
            x, _ = layer.forward(x, context)
            if off and place == off[0].stop:
                x = x * off[0].gate(place, x.shape[1:], off[1])
        yield x
