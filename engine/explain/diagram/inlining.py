"""A network with its blocks written out, so that the layers inside can be looked at."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ...nn.blocks import Frozen, Residual, shapes_through
from ...nn.layer import Array, Backward, Context, Layer, Shape
from ...nn.network import Network

Gate = Callable[[int, Shape], Array | int]
"""What values[place], of that shape, is multiplied by."""


@dataclass(frozen=True)
class Join(Layer):
    """Ends a residual block, whose input was values[fork]. `Inlined.steps` adds that in."""

    kind = "add"
    fork: int = 0

    def forward(self, x: Array, context: Context) -> tuple[Array, Backward]:
        return x, lambda dy: dy


class Inlined(Network):
    """The same function of the same weights, in prediction. Layer i makes values[i + 1]."""

    def __init__(self, whole: Network) -> None:
        vars(self).update(vars(whole))
        self.whole = whole
        self.layers, self.shapes, self.parameters, self.places = [], whole.shapes[:1], [], []
        self.origins: list[int] = []
        """For each layer, the place in `whole` of itself, or of the block that it is in."""
        self.forks: set[int] = set()
        """The values that a skip connection carries."""
        for origin, layer in enumerate(whole.layers):
            self._write_out(layer, origin, "")

    def _write_out(self, layer: Layer, origin: int, path: str) -> None:
        if is_block(layer):
            fork = len(self.layers)
            for index, inner in enumerate(layer.inner):
                self._write_out(inner, origin, f"{path}{index}.")
            if type(layer) is Frozen:
                return
            self.forks.add(fork)
            layer = Join(fork)
        names = layer.parameters(self.shapes[-1])
        self.parameters.append({n: self.whole.parameters[origin][path + n] for n in names})
        self.places.append({n: self.whole.places[origin][path + n] for n in names})
        self.shapes.append(shapes_through([layer], self.shapes[-1])[-1])
        self.layers.append(layer)
        self.origins.append(origin)

    def steps(
        self, weights: Array, x: Array, start: int = 0, gate: Gate | None = None
    ) -> Iterator[tuple[Array, Backward]]:
        """From x = values[start] on: each value, and the way back through its layer."""
        carried, contexts = {}, self.contexts(weights)
        for index, layer in enumerate(self.layers[start:], start):
            if index in self.forks:
                carried[index] = x
            x, backward = layer.forward(x, contexts[index])
            if type(layer) is Join:
                x = x + carried[layer.fork]
            if gate:
                x = x * gate(index + 1, x.shape[1:])
            yield x, backward

    def trace(self, weights: Array, x: Array) -> list[Array]:
        return [y for y, _ in self.steps(weights, x)]

    def gradients(self, tape: list[Backward], dZ: Array, gate: Gate | None = None) -> list[Array]:
        """∂JCE/∂values, given the ways back from `steps`."""
        found, skipping = [dZ], dict[int, Array]()
        for index, layer in reversed(list(enumerate(self.layers))):
            d = tape[index](found[-1] * gate(index + 1, found[-1].shape[1:]) if gate else found[-1])
            if type(layer) is Join:
                skipping[layer.fork] = skipping.get(layer.fork, 0) + d
            found.append(d + skipping.pop(index, 0))
        return found[::-1]


def is_block(layer: Layer) -> bool:
    """Whether it can be written out. A subclass may do anything, so it cannot."""
    return type(layer) in (Residual, Frozen) and bool(layer.inner)


@lru_cache(16)
def inlined(network: Network) -> Inlined:
    return network if isinstance(network, Inlined) else Inlined(network)
