"""What the three exports share: each has a table from a layer's exact class to its counterpart."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..errors import GlassnetError
from ..nn.blocks import shapes_through
from ..nn.layer import Array, Layer, Shape, inner_arrays
from ..nn.network import Network

Entry = TypeVar("Entry")


class Placed(NamedTuple):
    """A layer in its network: with the shape of its input, and its arrays."""

    layer: Layer
    shape: Shape
    arrays: dict[str, Array]

    @property
    def inner(self) -> "list[Placed]":
        layers = self.layer.inner
        arrays = [inner_arrays(self.arrays, index) for index in range(len(layers))]
        return _placed(layers, self.shape, arrays)

    @property
    def pads(self) -> tuple[int, int, int, int]:
        """Top, bottom, left and right."""
        return *self.layer.margins(self.shape[0]), *self.layer.margins(self.shape[1])


def placed(network: Network, weights: Array) -> list[Placed]:
    return _placed(network.layers, network.shapes[0], network.unpack(weights))


def _placed(layers: Sequence[Layer], shape: Shape, arrays: list[dict[str, Array]]) -> list[Placed]:
    return list(map(Placed, layers, shapes_through(layers, shape), arrays))


def entry(table: Mapping[type[Layer], Entry], layer: Layer, format: str) -> Entry:
    """A subclass may compute anything, so it does not get its parent's entry."""
    if type(layer) not in table:
        raise no_counterpart(layer.kind, format)
    return table[type(layer)]


def no_counterpart(kind: str, format: str) -> GlassnetError:
    return GlassnetError(f'The layer "{kind}" has no counterpart in {format}.')
