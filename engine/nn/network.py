"""A network: layers in a row, ending in one logit for each class.

All parameters lie in one flat vector, `weights`: first every W, then every bias, then the running
statistics, and last whatever is frozen. An update or a checkpoint is then a single array, and
`unpack` gives each layer views into it.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from .blocks import chain
from .dense import Dense, Flatten
from .initialisation import draw_weights
from .layer import Array, Backward, Context, Layer, Shape, shape_after
from .notation import format_layer


class LayerError(ValueError):
    """The hidden layer at `index`, from 0, cannot take what the layers above it give."""

    def __init__(self, index: int, layer: Layer, reason: str) -> None:
        super().__init__(f"Layer {index + 1} ({format_layer(layer)}) cannot work: {reason}.")
        self.index = index


class Network:
    """The hidden layers, then a dense output layer. An image is flattened where it has to be."""

    def __init__(self, hidden: Sequence[Layer], input_shape: Shape, classes: int) -> None:
        self.classes = classes
        self.layers: list[Layer] = []
        self.shapes = [input_shape]
        """Layer i turns shapes[i] into shapes[i + 1]."""
        for index, layer in enumerate([*hidden, Dense(classes)]):
            flatten = layer.needs_row and len(self.shapes[-1]) > 1
            unrolled = (layer,) if index else layer.unrolled
            for added in (Flatten(), layer) if flatten else unrolled:
                try:
                    self.shapes.append(shape_after(added, self.shapes[-1]))
                except ValueError as error:
                    raise LayerError(index, layer, str(error).rstrip(".")) from None
                self.layers.append(added)
        self.parameters = [a.parameters(s) for a, s in zip(self.layers, self.shapes, strict=False)]

        self.places: list[dict[str, slice]] = [{} for _ in self.layers]
        """Where each layer's arrays lie in `weights`."""
        ends, end = [], 0
        for section in ("weight", "bias", "statistic", "frozen"):
            for own, places in zip(self.parameters, self.places, strict=True):
                for name, parameter in own.items():
                    if section == ("frozen" if parameter.frozen else parameter.role):
                        places[name] = slice(end, end := end + prod(parameter.shape))
            ends.append(end)
        self.weight_count, self.trainable, self.unfrozen, self.size = ends

    def unpack(self, vector: Array) -> list[dict[str, Array]]:
        """Each layer's arrays, as views into weights or into a gradient (which ends earlier)."""
        return [
            {n: vector[at[n]].reshape(p.shape) for n, p in own.items() if at[n].stop <= len(vector)}
            for own, at in zip(self.parameters, self.places, strict=True)
        ]

    def initial_weights(self, scheme: str, rng: np.random.Generator) -> Array:
        weights = np.empty(self.size, np.float32)
        for own, arrays in zip(self.parameters, self.unpack(weights), strict=True):
            for name, p in own.items():
                drawn = p.role == "weight"
                arrays[name][...] = draw_weights(scheme, p.shape, rng) if drawn else p.start
        return weights

    def contexts(
        self, weights: Array, training: bool = False, rng: np.random.Generator | None = None
    ) -> list[Context]:
        """One for each layer. A pass in training changes the running statistics in `weights`."""
        rng = rng or np.random.default_rng(0)
        return [Context(own, training, rng) for own in self.unpack(weights)]

    def forward(self, x: Array, contexts: Sequence[Context]) -> tuple[Array, Backward]:
        """The logits Z, and the function that carries dZ back through every layer."""
        return chain(self.layers, x, contexts)

    def gradient(self, contexts: Sequence[Context]) -> Array:
        """What a backward pass left in the contexts, as one vector in the order of `weights`."""
        gradient = np.empty(self.trainable, contexts[-1].parameters["W"].dtype)
        for arrays, context in zip(self.unpack(gradient), contexts, strict=True):
            for name, array in arrays.items():
                array[...] = context.gradients[name]
        return gradient

    def trace(self, weights: Array, x: Array) -> list[Array]:
        """What every layer puts out for x, in prediction. The last one is the logits."""
        outputs = []
        for layer, context in zip(self.layers, self.contexts(weights), strict=True):
            x, _ = layer.forward(x, context)
            outputs.append(x)
        return outputs
