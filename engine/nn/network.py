"""A network: layers in a row, ending in one logit for each class.

All parameters lie in one flat vector, `weights`: first every W, then every bias, then the running
statistics. An update or a checkpoint is then a single array, and `unpack` gives each layer views.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np

from .activations import Activation
from .convolution import Conv, add_bias
from .dense import Dense, Flatten
from .initialisation import draw_weights
from .layer import Array, Backward, Context, Layer, Mode, Shape
from .notation import format_layer
from .pooling import MaxPool

Forward = Callable[[Array], tuple[Array, Backward]]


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
        steps = _pool_early(self.layers, contexts)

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


def _pool_early(layers: list[Layer], contexts: list[Context]) -> list[Forward]:
    """The layers as steps, with max pooling moved ahead of the activation and the bias before it.

    The largest of a tile is still the largest after a bias and an activation, so the result is
    the same, and those two work on a quarter of the numbers.
    """
    order: list[tuple[Layer, Context]] = []
    for layer, context in zip(layers, contexts, strict=True):
        at = len(order)
        while isinstance(layer, MaxPool) and at and isinstance(order[at - 1][0], Activation):
            at -= 1
        order.insert(at, (layer, context))
    steps: list[Forward] = []
    for index, (layer, context) in enumerate(order):
        before, its_context = order[index - 1]
        if index and isinstance(layer, MaxPool) and isinstance(before, Conv):
            steps[-1] = partial(_convolve_and_pool, before, layer, its_context)
        else:
            steps.append(partial(_step, layer, context))
    return steps


def _step(layer: Layer, context: Context, x: Array) -> tuple[Array, Backward]:
    return layer.forward(x, context)


def _convolve_and_pool(
    conv: Conv, pool: MaxPool, context: Context, x: Array
) -> tuple[Array, Backward]:
    O, conv_backward = conv.correlate(x, context, multiple=pool.size)
    pooled, pool_backward = pool.forward(O, context)
    # The bias is added in place, and the pool's backward pass still needs its own output.
    return add_bias(pooled.copy(), lambda d: conv_backward(pool_backward(d)), context)
