"""A network: layers in a row, ending in one logit for each class.

All parameters lie in one flat vector, `weights`: first every W, then every bias, then the running
statistics. An update or a checkpoint is then a single array, and `unpack` gives each layer views.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from ..fast.layers.fusion import arrange
from .dense import Dense, Flatten
from .initialisation import draw_weights
from .layer import Array, Backward, Context, Forward, Layer, Mode, Shape
from .notation import format_layer


class LayerError(ValueError):
    """The hidden layer at `index`, from 0, cannot take what the layers above it give."""

    def __init__(self, index: int, layer: Layer, reason: str) -> None:
        super().__init__(f"Layer {index + 1} ({format_layer(layer)}) cannot work: {reason}.")
        self.index = index


class Network:
    """The hidden layers, then a dense output layer. A picture is flattened where it has to be."""

    def __init__(self, hidden: Sequence[Layer], input_shape: Shape, classes: int) -> None:
        self.classes = classes
        self.layers: list[Layer] = []
        self.shapes = [input_shape]
        """Layer i turns shapes[i] into shapes[i + 1]."""
        for index, layer in enumerate([*hidden, Dense(classes)]):
            flatten = isinstance(layer, Dense) and len(self.shapes[-1]) > 1
            for added in (Flatten(), layer) if flatten else (layer,):
                try:
                    self.shapes.append(added.output_shape(self.shapes[-1]))
                except ValueError as error:
                    raise LayerError(index, layer, str(error)) from None
                self.layers.append(added)
        self.parameters = [a.parameters(s) for a, s in zip(self.layers, self.shapes, strict=False)]

        self._places: list[dict[str, slice]] = [{} for _ in self.layers]
        ends, end = [], 0
        for role in ("weight", "bias", "statistic"):
            for own, places in zip(self.parameters, self._places, strict=True):
                for name, parameter in own.items():
                    if parameter.role == role:
                        places[name] = slice(end, end := end + prod(parameter.shape))
            ends.append(end)
        self.weight_count, self.trainable, self.size = ends

    def unpack(self, vector: Array) -> list[dict[str, Array]]:
        """Each layer's arrays, as views into weights or into a gradient (which ends earlier)."""
        return [
            {n: vector[p].reshape(own[n].shape) for n, p in places.items() if p.stop <= len(vector)}
            for own, places in zip(self.parameters, self._places, strict=True)
        ]

    def initial_weights(self, scheme: str, rng: np.random.Generator) -> Array:
        weights = np.empty(self.size, np.float32)
        for own, arrays in zip(self.parameters, self.unpack(weights), strict=True):
            for name, p in own.items():
                drawn = p.role == "weight"
                arrays[name][:] = draw_weights(scheme, p.shape, rng) if drawn else p.start
        return weights

    def contexts(
        self, weights: Array, gradient: Array | None = None, mode: Mode | None = None
    ) -> list[Context]:
        """One context for each layer. Backward passes write into `gradient`."""
        if gradient is None:
            gradient = np.empty(self.trainable, weights.dtype)
        pairs = zip(self.unpack(weights), self.unpack(gradient), strict=True)
        return [Context(own, gradients, mode or Mode()) for own, gradients in pairs]

    def bind(self, contexts: list[Context], *, input_gradient: bool = False) -> Forward:
        """The whole network as one function: `Z, backward = forward(x)`."""
        first = 0
        if not input_gradient:  # nothing learns from a gradient above the first parameters
            first = next(i for i, own in enumerate(self.parameters) if own)
            contexts[first].needs_dx = False
        steps = arrange(self.layers, self.shapes, contexts)

        def forward(x: Array) -> tuple[Array, Backward]:
            tape = []
            for step in steps:
                x, step_backward = step(x)
                tape.append(step_backward)

            def backward(d: Array) -> Array:
                for step_backward in reversed(tape[first:]):  # the chain rule
                    d = step_backward(d)
                return d

            return x, backward

        return forward

    def trace(self, weights: Array, x: Array) -> list[Array]:
        """What every layer puts out for x, in the engine's layout. The last one is the logits."""
        outputs = []
        for layer, context in zip(self.layers, self.contexts(weights), strict=True):
            x, _ = layer.forward(x, context)
            outputs.append(x)
        return outputs
