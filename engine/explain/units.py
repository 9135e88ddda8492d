"""What the layers and their units put out. A convolution's unit is a whole feature map."""

from collections.abc import Iterator

import numpy as np

from ..data.dataset import Dataset
from ..nn.dense import Flatten
from ..nn.dropout import Dropout
from ..nn.layer import Array
from ..nn.layout import from_engine
from ..nn.network import Network
from ..nn.notation import format_layer
from ..runs.feed import Feed
from ..runs.model import Model


def layer_names(network: Network) -> dict[int, str]:
    """By index, the layers that do something in prediction: "1. conv 16", "2. relu", "3. output"."""
    hidden = enumerate(network.layers[:-1])
    kinds = {i: format_layer(a) for i, a in hidden if not isinstance(a, Flatten | Dropout)}
    kinds[len(network.layers) - 1] = "output"
    return {i: f"{number}. {kind}" for number, (i, kind) in enumerate(kinds.items(), start=1)}


def training_rows(model: Model, dataset: Dataset, most: int) -> Array:
    """A fixed, fair sample of the dataset's rows that this model was trained on."""
    rows = Feed(model.config.replace(pen_styles=0), dataset).rows
    return np.random.default_rng(0).permutation(rows)[:most]


def outputs(model: Model, pixels: Array) -> list[Array]:
    """What every layer puts out for one picture: (height, width, channels) or (units,)."""
    x = model.scaling(pixels.reshape(1, *model.info.shape))
    return [from_engine(y)[0] for y in model.network.trace(model.weights, x)]


def features(model: Model, images: Array) -> Array:
    """(n, features): what the output layer reads. With no hidden layer, that is the pixels."""
    return np.concatenate(list(_passes(model, images, len(model.network.layers) - 1)))


def responses(model: Model, images: Array, layer: int) -> Array:
    """(n, units): each unit's output, or the highest one anywhere in its feature map."""
    passes = _passes(model, images, layer + 1)
    return np.concatenate([y.max(axis=(0, 2)).T if y.ndim == 4 else y for y in passes])


def logits_without(model: Model, images: Array, layer: int, units: list[int]) -> Array:
    """The logits when those units of that layer put out 0."""
    return np.concatenate(list(_passes(model, images, len(model.network.layers), {layer: units})))


def _passes(
    model: Model, images: Array, depth: int, silenced: dict[int, list[int]] | None = None
) -> Iterator[Array]:
    """Sends the images through the first `depth` layers, a slice at a time."""
    steps = list(zip(model.network.layers, model.network.contexts(model.weights), strict=True))
    for start in range(0, len(images), model.slice_size):
        x = model.scaling(images[start : start + model.slice_size])
        for index, (layer, context) in enumerate(steps[:depth]):
            x, _ = layer.forward(x, context)
            if silenced and index in silenced:
                x[:, silenced[index]] = 0
        yield x
