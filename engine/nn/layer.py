"""What every layer has in common.

A layer is a frozen description, such as Dense(128). It keeps nothing about a batch. `forward`
returns the output together with a function that carries a gradient back through that one call:

    y, backward = layer.forward(x, context)
    dx = backward(dy)

Here and below, dq is short for ∂JCE/∂q and has the shape of q.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
"""The shape of one example: (height, width, channels) for pictures, else (features,)."""
Backward = Callable[[Array], Array]
Forward = Callable[[Array], tuple[Array, Backward]]

NO_GRADIENT: Array = np.empty(0)
"""What `backward` returns when nobody needs dx."""


@dataclass(frozen=True)
class Parameter:
    """One array that a layer owns. L2 shrinks only weights; statistics are not learned."""

    shape: Shape
    role: Literal["weight", "bias", "statistic"]
    start: float = 0.0


@dataclass
class Mode:
    """How a pass runs. The defaults are those of prediction."""

    training: bool = False
    rng: np.random.Generator | None = None
    keeps_statistics: bool = False
    """Whether this pass updates the running averages of batch normalisation."""
    share: float = 1.0
    """The part of the batch that this pass sees."""

    def total(self, *values: Array) -> list[Array]:
        """Adds each array up over all parts of the batch."""
        return list(values)

    def random_bits(self, count: int) -> Array:
        assert self.rng is not None, "this layer needs Mode.rng"
        return np.asarray(self.rng.bit_generator.random_raw(count))


@dataclass
class Context:
    """A layer's parameters, and the arrays into which `backward` writes their gradients."""

    parameters: dict[str, Array] = field(default_factory=dict)
    gradients: dict[str, Array] = field(default_factory=dict)
    mode: Mode = field(default_factory=Mode)
    needs_dx: bool = True
    kept: Shape = ()
    """How many rows and columns of the output later layers use, if that is known."""


@dataclass(frozen=True)
class Layer:
    """By default a layer has no parameters and keeps the shape of its input."""

    kind: ClassVar[str]

    def output_shape(self, shape: Shape) -> Shape:
        """Raises ValueError, with the reason, if the layer cannot take this shape."""
        return shape

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {}

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        raise NotImplementedError

    def require_whole(self, name: str, low: int, high: int) -> None:
        value = getattr(self, name)
        if not isinstance(value, int) or not low <= value <= high:
            raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value}")


def picture_shape(shape: Shape) -> Shape:
    """The shape itself, for layers that work only on pictures."""
    if len(shape) != 3:
        raise ValueError(
            f"it needs a picture but gets a flat row of {shape[0]} numbers; "
            "move it above the flatten and dense layers"
        )
    return shape
