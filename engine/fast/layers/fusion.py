"""Two ways in which neighbouring layers spare each other work. Neither changes the result."""

from dataclasses import replace
from functools import partial

from ...nn.activations import Activation
from ...nn.convolution import Conv, add_bias
from ...nn.layer import Array, Backward, Context, Forward, Layer, Shape
from ...nn.pooling import MaxPool, Pool


def arrange(layers: list[Layer], shapes: list[Shape], contexts: list[Context]) -> list[Forward]:
    """The layers as steps, with max pooling moved ahead of the activation and the bias before it.

    The largest of a tile is still the largest after a bias and an activation, so those two can
    work on a quarter of the numbers.
    """
    order: list[int] = []
    for index, layer in enumerate(layers):
        at = len(order)
        while isinstance(layer, MaxPool) and at and isinstance(layers[order[at - 1]], Activation):
            at -= 1
        order.insert(at, index)
    kept = _kept(layers, shapes)
    contexts = [replace(context, kept=own) for context, own in zip(contexts, kept, strict=True)]
    steps: list[Forward] = []
    for at, index in enumerate(order):
        layer, before = layers[index], order[at - 1]
        if at and isinstance(layer, MaxPool) and isinstance(conv := layers[before], Conv):
            steps[-1] = partial(_convolve_and_pool, conv, layer, contexts[before])
        else:
            steps.append(partial(layer.forward, context=contexts[index]))
    return steps


def _kept(layers: list[Layer], shapes: list[Shape]) -> list[Shape]:
    """How many rows and columns of each layer's output matter, since pools drop leftovers."""
    kept = [shape[:2] for shape in shapes[1:]]
    for index in range(len(layers) - 1, 0, -1):
        layer = layers[index]
        if isinstance(layer, Activation):
            kept[index - 1] = kept[index]
        elif isinstance(layer, Pool):
            kept[index - 1] = tuple(size * layer.size for size in kept[index])
        elif isinstance(layer, Conv) and layer.padding == 0:
            kept[index - 1] = tuple(
                (size - 1) * layer.stride + layer.kernel for size in kept[index]
            )
    return kept


def _convolve_and_pool(
    conv: Conv, pool: MaxPool, context: Context, x: Array
) -> tuple[Array, Backward]:
    O, conv_backward = conv.correlate(x, context)
    pooled, pool_backward = pool.forward(O, context)
    return add_bias(pooled, lambda d: conv_backward(pool_backward(d)), context)
