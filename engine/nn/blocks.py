"""Layers in a row, and layers that contain such a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .layer import Array, Backward, Context, Layer, Parameter, Shape, shape_after


def chain(layers: Sequence[Layer], x: Array, contexts: Sequence[Context]) -> tuple[Array, Backward]:
    """Forward through each layer in turn; backward through them in reverse, by the chain rule."""
    tape = []
    for layer, context in zip(layers, contexts, strict=True):
        x, layer_backward = layer.forward(x, context)
        tape.append(layer_backward)

    def backward(d: Array) -> Array:
        for layer_backward in reversed(tape):
            d = layer_backward(d)
        return d

    return x, backward


@dataclass(frozen=True)
class Block(Layer):
    """Several layers that act as one. It owns their parameters, as "0.W", "0.b", "1.gamma", …"""

    layers: tuple[Layer, ...] = ()

    @property
    def inner(self) -> tuple[Layer, ...]:
        return self.layers

    def output_shape(self, shape: Shape) -> Shape:
        return shapes_through(self.inner, shape)[-1]

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        inputs = zip(self.inner, shapes_through(self.inner, shape), strict=False)
        return {
            f"{index}.{name}": parameter
            for index, (layer, its_input) in enumerate(inputs)
            for name, parameter in layer.parameters(its_input).items()
        }

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        contexts = [context.within(index) for index in range(len(self.inner))]
        y, chain_backward = chain(self.inner, x, contexts)

        def backward(dy: Array) -> Array:
            dx = chain_backward(dy)
            for index, own in enumerate(contexts):
                context.gradients |= {f"{index}.{name}": d for name, d in own.gradients.items()}
            return dx

        return y, backward


@dataclass(frozen=True)
class Residual(Block):
    """Adds its input to what its layers make of it, so that gradients have a short way back.

    y = x + f(x)
    dx = dy + f′(dy)        f′: the backward pass of the layers f
    """

    kind = "residual"

    def output_shape(self, shape: Shape) -> Shape:
        if (changed := super().output_shape(shape)) != shape:
            before, after = ("×".join(map(str, each)) for each in (shape, changed))
            raise ValueError(
                f"its layers turn {before} into {after}, which cannot be added to their input; "
                "use padding=same and end with as many filters or units as came in"
            )
        return shape

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        f, f_backward = super().forward(x, context)
        y = x + f

        def backward(dy: Array) -> Array:
            return dy + f_backward(dy)

        return y, backward


@dataclass(frozen=True)
class Frozen(Block):
    """Layers that learn nothing, and always act as in prediction. Gradients still pass through."""

    kind = "frozen"

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {name: replace(p, frozen=True) for name, p in super().parameters(shape).items()}

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        return super().forward(x, Context(context.parameters, training=False, rng=context.rng))


def shapes_through(layers: Sequence[Layer], shape: Shape) -> list[Shape]:
    """Layer i turns shapes[i] into shapes[i + 1]."""
    shapes = [shape]
    for layer in layers:
        shapes.append(shape_after(layer, shapes[-1]))
    return shapes


def leaves(layers: Sequence[Layer], shape: Shape) -> Iterator[tuple[Layer, Shape, Shape]]:
    """Each layer that is no block, however deep inside, with its input and output shapes."""
    shapes = shapes_through(layers, shape)
    for layer, before, after in zip(layers, shapes, shapes[1:], strict=False):
        yield from leaves(layer.inner, before) if layer.inner else [(layer, before, after)]
