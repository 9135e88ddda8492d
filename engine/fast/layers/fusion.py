"""Ways in which neighbouring layers spare each other work. None changes the result.

They go by a layer's exact class, since a subclass may compute anything.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ...nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ...nn.convolution import Conv
from ...nn.layer import Array, Backward, Layer, Shape
from ...nn.pooling import AveragePool, MaxPool
from .batchnorm import Statistics, line, running_line
from .context import TwinContext
from .convolution import add_bias, conv, correlate
from .layout import channel_sum
from .pooling import max_pool

RISING = (ReLU, LeakyReLU, Sigmoid, Tanh)
"""These never fall as their input grows, so the largest of a tile stays the largest."""


def pooling_first(layers: Sequence[Layer]) -> list[int]:
    """An order for the layers in which activations see only what max pooling has kept."""
    order: list[int] = []
    for index, layer in enumerate(layers):
        at = len(order)
        while type(layer) is MaxPool and at and type(layers[order[at - 1]]) in RISING:
            at -= 1
        order.insert(at, index)
    return order


def kept_outputs(layers: Sequence[Layer], shapes: Sequence[Shape]) -> list[Shape]:
    """How many rows and columns of each layer's output matter, since pools drop leftovers."""
    kept = [shape[:2] for shape in shapes[1:]]
    for index, before in pairwise(reversed(range(len(layers)))):
        layer = layers[index]
        if type(layer) in RISING:
            kept[before] = kept[index]
        elif type(layer) in (Conv, MaxPool, AveragePool) and layer.window:
            size, stride = layer.window
            if not any(sum(layer.margins(length)) for length in shapes[index][:2]):
                kept[before] = tuple((length - 1) * stride + size for length in kept[index])
    return kept


def conv_and_pool(
    layers: tuple[Conv, MaxPool], x: Array, contexts: Sequence[TwinContext]
) -> tuple[Array, Backward]:
    """The bias is added after pooling, to a quarter of the numbers."""
    O, conv_backward = correlate(layers[0], x, contexts[0])
    pooled, pool_backward = max_pool(layers[1], O, contexts[1])
    return add_bias(pooled, lambda d: conv_backward(pool_backward(d)), contexts[0])


def conv_and_batchnorm(
    layers: tuple[Any, ...], X: Array, contexts: Sequence[TwinContext]
) -> tuple[Array, Backward]:
    """With max pooling after them, if there is a third layer.

    Normalising takes the bias off again, so it is never added. Kernels are negated where γ is
    negative: the scale then never is, and pooling can go first.
    """
    first, own = contexts[0], contexts[1].parameters
    if not first.mode.training:
        scale, shift = running_line(own)
        W, b = first.parameters["W"] * scale, first.parameters["b"] * scale + shift
        folded = replace(first, parameters={"W": W, "b": b})
        if len(layers) == 2:
            return conv(layers[0], X, folded)
        return conv_and_pool((layers[0], layers[2]), X, (folded, contexts[2]))

    sign = (own["gamma"] >= 0).astype(X.dtype) * 2 - 1
    F = first.parameters["W"] * sign
    O, conv_backward = correlate(layers[0], X, replace(first, parameters={"W": F}, rescaled=True))
    centre = channel_sum(O) * (O.shape[1] / O.size)
    batch = Statistics.of(O, contexts[1], centre, first.parameters["b"], sign)
    scale = sign * own["gamma"] / batch.sigma
    seen, pool_backward = max_pool(layers[2], O, contexts[2]) if layers[2:] else (O, lambda d: d)

    def backward(dy: Array) -> Array:
        correction = batch.through_statistics(dy, seen, O)
        F[...] *= scale  # cheaper than scaling dO, and dX comes out the same
        dX = conv_backward(pool_backward(dy) - correction)
        first.gradients["W"] *= sign * scale
        first.gradients["b"][:] = 0
        return dX

    return line(seen, scale, own["beta"] - batch.mean * scale), backward
