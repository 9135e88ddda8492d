"""A row of layers as one fast function, made of their twins."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...nn.activations import HardSwish, LeakyReLU, ReLU, Sigmoid, Tanh
from ...nn.batchnorm import BatchNorm
from ...nn.blocks import Block, Frozen, Residual, shapes_through
from ...nn.convolution import Conv, Depthwise
from ...nn.dense import Dense, Flatten
from ...nn.dropout import Dropout
from ...nn.layer import Array, Backward, Context, Layer, Shape
from ...nn.network import Network
from ...nn.pooling import AveragePool, GlobalAveragePool, MaxPool
from ...nn.squeeze_excite import SqueezeExcite
from . import (
    activations,
    batchnorm,
    convolution,
    dense,
    depthwise,
    fusion,
    pointwise,
    pooling,
    squeeze_excite,
)
from .context import Forward, Mode, TwinContext
from .layout import from_engine, to_engine

Twin = Callable[[Any, Array, Any], tuple[Array, Backward]]


def _conv(layer: Conv, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    one_by_one = layer.window == (1, 1) and layer.padding in (0, "same")
    return (pointwise.pointwise if one_by_one else convolution.conv)(layer, x, context)


def _block(block: Block, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    contexts = [context.within(index) for index in range(len(block.inner))]
    return sequence(block.inner, from_engine(x).shape[1:], contexts)(x)


def _residual(block: Residual, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    f, backward = _block(block, x, context)
    return f + x, lambda dy: backward(dy) + dy


def _frozen(block: Frozen, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    return _block(block, x, context.frozen())


TWINS: dict[type[Layer], Twin] = {
    Dense: dense.dense,
    Flatten: dense.flatten,
    Conv: _conv,
    Depthwise: depthwise.depthwise,
    SqueezeExcite: squeeze_excite.squeeze_excite,
    MaxPool: pooling.max_pool,
    AveragePool: pooling.average_pool,
    GlobalAveragePool: pooling.global_average_pool,
    ReLU: activations.relu,
    LeakyReLU: activations.leaky_relu,
    Sigmoid: activations.sigmoid,
    Tanh: activations.tanh,
    HardSwish: activations.hard_swish,
    Dropout: activations.dropout,
    BatchNorm: batchnorm.batchnorm,
    Residual: _residual,
    Frozen: _frozen,
}
"""By exact class. Any other layer runs as it is written, on the whole batch."""
FUSED: dict[tuple[type[Layer], ...], Twin] = {
    (Conv, BatchNorm, MaxPool): fusion.conv_and_batchnorm,
    (Conv, BatchNorm): fusion.conv_and_batchnorm,
    (Conv, MaxPool): fusion.conv_and_pool,
}
"""Twins of several layers in a row, longest first."""


def all_have_twins(layers: Sequence[Layer]) -> bool:
    """Only then may a pass be recorded, or a batch be cut into parts."""
    return all(type(layer) in TWINS and all_have_twins(layer.inner) for layer in layers)


def twin_contexts(
    network: Network, weights: Array, gradient: Array | None = None, mode: Mode | None = None
) -> list[TwinContext]:
    """One for each layer. Backward passes write into `gradient`."""
    if gradient is None:
        gradient = np.empty(network.trainable, weights.dtype)
    pairs = zip(network.unpack(weights), network.unpack(gradient), strict=True)
    return [TwinContext(own, gradients, mode or Mode()) for own, gradients in pairs]


def bind(network: Network, contexts: list[TwinContext]) -> Forward:
    """The twin of `network.forward`. Its backward pass stops at the first layer that learns."""
    first = next(i for i, context in enumerate(contexts) if context.gradients)
    contexts[first].needs_dx = False
    fixed = sequence(network.layers[:first], network.shapes[0], contexts[:first])
    learning = sequence(network.layers[first:], network.shapes[first], contexts[first:])
    return lambda x: learning(fixed(x)[0])


def sequence(layers: Sequence[Layer], shape: Shape, contexts: Sequence[TwinContext]) -> Forward:
    """The twin of `chain`."""
    kept = fusion.kept_outputs(layers, shapes_through(layers, shape))
    order = fusion.pooling_first(layers)
    waiting = [(layers[i], replace(contexts[i], kept=kept[i])) for i in order]
    steps: list[Forward] = []
    while waiting:
        types = tuple(type(layer) for layer, _ in waiting)
        if group := next((group for group in FUSED if types[: len(group)] == group), None):
            some, own = zip(*waiting[: len(group)], strict=True)
            steps.append(partial(_call, FUSED[group], some, own))
            del waiting[: len(group)]
        else:
            steps.append(partial(_call, TWINS.get(types[0], _as_written), *waiting.pop(0)))

    def forward(x: Array) -> tuple[Array, Backward]:
        tape = []
        for step in steps:
            x, step_backward = step(x)
            tape.append(step_backward)

        def backward(d: Array) -> Array:
            while tape:
                d = tape.pop()(d)
            return d

        return x, backward

    return forward


def _call(twin: Twin, layer: object, context: object, x: Array) -> tuple[Array, Backward]:
    return twin(layer, x, context)


def _as_written(layer: Layer, x: Array, context: TwinContext) -> tuple[Array, Backward]:
    """A layer that has no twin, between two changes of layout."""
    plain = Context(context.parameters, context.mode.training, context.mode.rng)
    y, plain_backward = layer.forward(np.ascontiguousarray(from_engine(x)), plain)

    def backward(dy: Array) -> Array:
        dx = plain_backward(np.ascontiguousarray(from_engine(dy)))
        for name in context.gradients.keys() & plain.gradients.keys():
            context.gradients[name][...] = plain.gradients[name]
        return np.ascontiguousarray(to_engine(dx))

    return np.ascontiguousarray(to_engine(y)), backward
