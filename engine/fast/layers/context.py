"""What a twin is given for a pass, which may see only a part of the batch."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np

from ...nn.layer import Array, Backward, Shape, inner_arrays

Forward = Callable[[Array], tuple[Array, Backward]]
NO_GRADIENT: Array = np.empty(0)
"""What `backward` returns when nobody needs dx."""


def random_draws(rng: np.random.Generator, shape: Shape, kind: type[np.integer[Any]]) -> Array:
    """Uniform 8- or 16-bit numbers. One 64-bit draw makes several, far sooner than `rng.random`."""
    count = prod(shape)
    bits = np.asarray(rng.bit_generator.random_raw(count * np.dtype(kind).itemsize // 8 + 1))
    return bits.view(kind)[:count].reshape(shape)


Draws = Callable[[np.random.Generator, Shape, type[np.integer[Any]]], Array]


@dataclass
class Mode:
    """How a pass runs. The defaults are those of prediction."""

    training: bool = False
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    keeps_statistics: bool = False
    """Whether this pass updates the running averages of batch normalisation."""
    share: float = 1.0
    """The part of the batch that this pass sees."""
    draw: Draws = field(default=random_draws)

    def gather(self, *values: Array) -> Array:
        """(parts of the batch, values, length): these values, as every part has found them."""
        gathered = np.empty_like(values[0], shape=(1, len(values), len(values[0])))
        for row, value in enumerate(values):
            gathered[0, row] = value
        return gathered

    def draws(self, shape: Shape, kind: type[np.integer[Any]]) -> Array:
        return self.draw(self.rng, shape, kind)

    def once(self, make: Callable[..., Array], W: Array, *settings: Hashable) -> Array:
        """make(W, *settings), for parameters W. Lanes that share a core can share the result."""
        return make(W, *settings)


@dataclass
class TwinContext:
    """A layer's parameters, and the arrays into which `backward` writes their gradients."""

    parameters: dict[str, Array] = field(default_factory=dict)
    gradients: dict[str, Array] = field(default_factory=dict)
    mode: Mode = field(default_factory=Mode)
    needs_dx: bool = True
    kept: Shape = ()
    """How many rows and columns of the output later layers use, if that is known."""
    rescaled: bool = False
    """Whether a convolution's kernels change between the forward and the backward pass."""

    def within(self, index: int) -> "TwinContext":
        own = inner_arrays(self.parameters, index), inner_arrays(self.gradients, index)
        return TwinContext(*own, self.mode)

    def frozen(self) -> "TwinContext":
        """As in prediction, with gradients that go nowhere. A recording leaves those out."""
        unread = {name: np.empty_like(array) for name, array in self.parameters.items()}
        return replace(self, gradients=unread, mode=Mode())
