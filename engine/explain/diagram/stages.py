"""A network as a row of stages: each a layer, with the activations and pools that follow it."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from math import prod
from typing import Literal

import numpy as np

from ...nn.batchnorm import BatchNorm
from ...nn.convolution import Conv, Depthwise
from ...nn.dense import Dense, Flatten
from ...nn.features import Features
from ...nn.layer import Array, Layer, Shape
from ...nn.network import Network
from ...nn.pooling import GlobalAveragePool
from ...nn.squeeze_excite import SqueezeExcite
from .inlining import Gate, Inlined, Join, inlined, is_block

Kind = Literal[
    "input", "conv", "depthwise", "dense", "excite", "average", "join", "other", "block", "folded"
]
KNOWN: dict[type[Layer], Kind] = {
    Conv: "conv",
    Depthwise: "depthwise",
    Dense: "dense",
    SqueezeExcite: "excite",
    GlobalAveragePool: "average",
    Join: "join",
}
"""The layers whose sums can be taken apart. A subclass may do anything, so it is not one."""


@dataclass(frozen=True)
class Stage:
    """`inlined(network).layers[start:stop]`: a layer, and the activations and pools after it.

    Where layer i turns values[i] into values[i + 1], values[summed] is what the first layer puts
    out, values[active] the last of that shape, and values[stop] what the next stage reads.
    """

    kind: Kind
    start: int
    summed: int
    active: int
    stop: int
    shape: Shape
    """Of values[stop], before any flattening."""

    @property
    def count(self) -> int:
        """How many units it has. A convolution's unit is a whole feature map."""
        return self.shape[2] if len(self.shape) == 3 else prod(self.shape)

    def without(self, unit: int) -> Gate:
        """The gate that switches one of its units off."""
        return partial(self._gate, unit)

    def _gate(self, unit: int, place: int, shape: Shape) -> Array | int:
        if place not in (self.active, self.stop):
            return 1
        return np.asarray(np.arange(prod(shape)).reshape(shape) % self.count != unit)


def is_local(layer: Layer) -> bool:
    """Whether, in prediction, each number that it puts out comes from one that it is given."""
    return layer.elementwise or type(layer) is BatchNorm


def stages(network: Network) -> tuple[Stage, ...]:
    network = inlined(network)
    found = [Stage("input", 0, 0, 0, 0, network.shapes[0])]
    for index, layer in enumerate(network.layers):
        last, stop, shape = found[-1], index + 1, network.shapes[index + 1]
        pool = layer.window and not layer.inner and not network.parameters[index]
        if index == 0 and type(layer) is Features:  # its terms are shown as the inputs
            found[0] = Stage("input", 0, stop, stop, stop, shape)
        elif index in network.forks:  # what a skip connection carries is on show
            found.append(Stage(KNOWN.get(type(layer), "other"), index, stop, stop, stop, shape))
        elif type(layer) is Flatten or is_local(layer):
            unbroken = last.active == index and shape == network.shapes[index]
            found[-1] = replace(last, stop=stop, active=stop if unbroken else last.active)
        elif pool and last.kind != "input" and shape[2:] == last.shape[2:]:
            found[-1] = replace(last, stop=stop, shape=shape)
        else:
            found.append(Stage(KNOWN.get(type(layer), "other"), index, stop, stop, stop, shape))
    return tuple(found)


def blocks(network: Network) -> list[range]:
    """The stages of each block that has several."""
    network, every = inlined(network), stages(network)
    by_origin = groupby(range(1, len(every)), lambda n: network.origins[every[n].start])
    found = ([*group] for origin, group in by_origin if is_block(network.whole.layers[origin]))
    return [range(group[0], group[-1] + 1) for group in found if len(group) > 1]


def fork_of(network: Inlined, stage: Stage) -> int | None:
    """The place of the values that a skip connection adds to it, if one does."""
    layer = network.layers[stage.summed - 1]
    return layer.fork if type(layer) is Join and stage.kind in ("join", "block") else None
