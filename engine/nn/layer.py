"""What every layer has in common.

A layer is a frozen description, such as Dense(128). It keeps nothing about a batch. `forward`
returns the output together with a function that carries a gradient back through that one call:

    y, backward = layer.forward(x, context)
    dx = backward(dy)

Here and below, dq is short for ∂JCE/∂q and has the shape of q. A batch of n examples is
(n, features) or, for images, (n, height, width, channels).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
"""The shape of one example: (features,) or (height, width, channels)."""
Backward = Callable[[Array], Array]


@dataclass(frozen=True)
class Parameter:
    """One array that a layer owns.

    A weight starts random and is shrunk by L2. A bias starts at `start` and is not. A statistic
    starts there too, and has no gradient: the layer keeps it up to date by itself.
    """

    shape: Shape
    role: Literal["weight", "bias", "statistic"] = "weight"
    start: float = 0.0
    frozen: bool = False

    @property
    def learned(self) -> bool:
        return self.role != "statistic" and not self.frozen


@dataclass
class Context:
    """What a layer is given for one pass. `backward` leaves its results in `gradients`."""

    parameters: dict[str, Array] = field(default_factory=dict)
    training: bool = False
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    gradients: dict[str, Array] = field(default_factory=dict)

    def within(self, index: int) -> "Context":
        """The context of one of a block's inner layers."""
        return Context(inner_arrays(self.parameters, index), self.training, self.rng)


def inner_arrays(arrays: dict[str, Array], index: int) -> dict[str, Array]:
    """In a block, the W of inner layer 2 is named "2.W"."""
    prefix = f"{index}."
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


@dataclass(frozen=True)
class Layer:
    """A layer's fields are its settings. By default it has no parameters, and keeps its shape."""

    kind: ClassVar[str]
    """Its name in a list of layers."""
    elementwise: ClassVar[bool] = False
    """Whether each output depends on the one input in its place."""
    needs_picture: ClassVar[bool] = False
    needs_row: ClassVar[bool] = False
    """If so, a network flattens an image before it."""
    output_range: ClassVar[tuple[float, float] | None] = None
    """The least and the greatest output of an activation that goes flat there."""
    width_field: ClassVar[str | None] = None
    """The field that says how many units it has."""

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        raise NotImplementedError(f"{type(self).__name__} has no forward method")

    def output_shape(self, shape: Shape) -> Shape:
        """Raises ValueError, with the reason, if the layer cannot take this shape."""
        return shape

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {}

    @property
    def inner(self) -> "tuple[Layer, ...]":
        """The layers inside it, if it is a block."""
        return ()

    @property
    def unrolled(self) -> "tuple[Layer, ...]":
        """The layers that it is short for, at the start of a network."""
        return (self,)

    @property
    def window(self) -> tuple[int, int] | None:
        """The size and the stride of the patch that each output looks at, if it has one."""
        return None

    def margins(self, length: int) -> tuple[int, int]:
        """The zeros that it puts before and after an axis of that length."""
        return 0, 0

    def require_whole(self, name: str, low: int, high: int) -> None:
        value = getattr(self, name)
        if type(value) is not int or not low <= value <= high:
            raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value}")


def shape_after(layer: Layer, shape: Shape) -> Shape:
    """The layer's output shape, once its input is known to be of the right kind."""
    if layer.needs_picture and len(shape) != 3:
        raise ValueError(
            f"it needs a picture but gets a flat row of {shape[0]} numbers; "
            "move it above the flatten and dense layers"
        )
    if layer.needs_row and len(shape) != 1:
        raise ValueError("it needs a flat row but gets a picture; put flatten above it")
    return layer.output_shape(shape)
