"""What the layers and their units put out. A convolution's unit is a whole feature map."""

from collections.abc import Iterator

import numpy as np

from ..data.dataset import Dataset
from ..nn.dense import Flatten
from ..nn.dropout import Dropout
from ..nn.layer import Array
from ..nn.network import Network
from ..nn.notation import format_layer
from ..training.batches import Feed
from ..training.model import Model
from .snapshot import sample


def layer_names(network: Network) -> dict[int, str]:
    """By index, the layers that act in prediction: "1. conv 16", "2. relu", "3. output"."""
    hidden = enumerate(network.layers[:-1])
    kinds = {i: format_layer(a) for i, a in hidden if not isinstance(a, Flatten | Dropout)}
    kinds[len(network.layers) - 1] = "output"
    return {i: f"{number}. {kind}" for number, (i, kind) in enumerate(kinds.items(), start=1)}


def weighted_layers(network: Network) -> list[int]:
    return [index for index, own in enumerate(network.parameters) if "W" in own]


def training_rows(model: Model, dataset: Dataset, most: int) -> Array:
    """A fixed, fair sample of the dataset's rows that this model was trained on."""
    return sample(Feed(model.config.replace(pen_styles=0), dataset).rows, most)


def outputs(model: Model, pixels: Array) -> list[Array]:
    """What every layer puts out for one picture: (height, width, channels) or (units,)."""
    x = model.scaling(pixels.reshape(1, *model.info.shape))
    return [y[0] for y in model.network.trace(model.weights, x)]


def features(model: Model, images: Array) -> Array:
    """(n, features): what the output layer reads. With no hidden layer, that is the pixels."""
    return np.concatenate(list(_passes(model, images, len(model.network.layers) - 1)))


def responses(model: Model, images: Array, layer: int) -> Array:
    """(n, units): what a weighted layer's units pass on; for a feature map, its highest value."""
    passes = _passes(model, images, _end_of_block(model.network, layer) + 1)
    return np.concatenate([y.max(axis=(1, 2)) if y.ndim == 4 else y for y in passes])


def feature_maps(model: Model, images: list[Array], layer: int, unit: int) -> Array:
    """(n, height, width): where one filter of a convolution finds its pattern, and 0 elsewhere."""
    maps = np.array([outputs(model, pixels)[layer][..., unit] for pixels in images])
    return np.asarray(np.maximum(maps, 0))


def logits_without(model: Model, images: Array, layer: int, unit: int) -> Array:
    """The logits when that unit of a weighted layer passes on nothing but 0."""
    silenced = _end_of_block(model.network, layer), unit
    return np.concatenate(list(_passes(model, images, len(model.network.layers), silenced)))


def _end_of_block(network: Network, layer: int) -> int:
    """The last of the activations, pools and normalisations that follow a weighted layer."""
    following = next((i for i in weighted_layers(network) if i > layer), len(network.layers))
    flat = (i for i in range(layer, following) if isinstance(network.layers[i], Flatten))
    return next(flat, following) - 1


def _passes(
    model: Model, images: Array, depth: int, silenced: tuple[int, int] | None = None
) -> Iterator[Array]:
    """Sends the images through the first `depth` layers, a slice at a time."""
    steps = list(zip(model.network.layers, model.network.contexts(model.weights), strict=True))
    for start in range(0, len(images), model.slice_size):
        x = model.scaling(images[start : start + model.slice_size])
        for index, (layer, context) in enumerate(steps[:depth]):
            x, _ = layer.forward(x, context)
            if silenced and index == silenced[0]:
                x[..., silenced[1]] = 0
        yield x
