"""A network as the diagram's columns, and the units that each shows."""

from dataclasses import dataclass, replace
from math import prod
from typing import Literal

import numpy as np

from ...nn.batchnorm import BatchNorm
from ...nn.blocks import Frozen, Residual
from ...nn.convolution import Conv, Depthwise
from ...nn.dense import Dense, Flatten
from ...nn.features import Features
from ...nn.layer import Array, Layer, Shape
from ...nn.network import Network

Kind = Literal["input", "conv", "depthwise", "dense", "block", "other", "folded"]
KNOWN: dict[type[Layer], Kind] = {Conv: "conv", Depthwise: "depthwise", Dense: "dense"}
"""The layers whose sums can be taken apart. A subclass may do anything, so it is not one."""
MOST_MAPS, MOST_UNITS, MOST_CLASSES, LIKELIEST = 8, 16, 12, 10
Favoured = tuple[tuple[int, ...], ...]
"""For each stage, the units that are most worth showing, best first."""


@dataclass(frozen=True)
class Stage:
    """`network.layers[start:stop]`: a layer, and the activations and pools that follow it.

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

    def gate(self, place: int, shape: Shape, unit: int) -> Array | int:
        """What values[place], of that shape, is multiplied by when the unit is switched off."""
        if place not in (self.active, self.stop):
            return 1
        return np.asarray(np.arange(prod(shape)).reshape(shape) % self.count != unit)


@dataclass(frozen=True)
class View:
    """What the user has chosen to see. Stages go by their place in `stages(network)`."""

    room: int = 5
    """The most columns between input and output; a deeper network is folded."""
    focus: int = 1
    """The first stage that is not folded."""
    pinned: tuple[int, int] | None = None
    """A stage and a unit that must be among those shown."""
    opened: int | None = None
    """The stage that shows all its units."""


@dataclass(frozen=True)
class Column:
    number: int
    """Of its stage, or of the last that is folded into it."""
    stage: Stage
    units: tuple[int, ...]
    folded: tuple[int, ...] = ()


@dataclass(frozen=True)
class Layout:
    network: Network
    stages: tuple[Stage, ...]
    columns: tuple[Column, ...]
    opened: int | None


def is_local(layer: Layer) -> bool:
    """Whether, in prediction, each number that it puts out comes from one that it is given."""
    return layer.elementwise or type(layer) is BatchNorm


def has_skip(network: Network, stage: Stage) -> bool:
    """Whether it adds its input to its output."""
    block = network.layers[stage.start]
    if type(block) is Frozen and len(block.inner) == 1:
        block = block.inner[0]
    return stage.kind == "block" and type(block) is Residual


def stages(network: Network) -> tuple[Stage, ...]:
    found = [Stage("input", 0, 0, 0, 0, network.shapes[0])]
    for index, layer in enumerate(network.layers):
        last, stop, shape = found[-1], index + 1, network.shapes[index + 1]
        pool = layer.window and not layer.inner and not network.parameters[index]
        if index == 0 and type(layer) is Features:  # its terms are shown as the inputs
            found[0] = Stage("input", 0, stop, stop, stop, shape)
        elif type(layer) is Flatten or is_local(layer):
            unbroken = last.active == index and shape == network.shapes[index]
            found[-1] = replace(last, stop=stop, active=stop if unbroken else last.active)
        elif pool and last.kind != "input" and shape[2:] == last.shape[2:]:
            found[-1] = replace(last, stop=stop, shape=shape)
        else:
            kind = KNOWN.get(type(layer), "block" if layer.inner else "other")
            found.append(Stage(kind, index, stop, stop, stop, shape))
    return tuple(found)


def lay_out(network: Network, view: View, favoured: Favoured = ()) -> Layout:
    """A wide layer shows its `favoured` units, or without any, its first."""
    every, columns = stages(network), []
    for group in _groups(len(every), view):
        number, stage = group[-1], every[group[-1]]
        pictured = len(stage.shape) == 3 or (number == 1 and len(every[0].shape) == 3)
        most, order = MOST_MAPS if pictured else MOST_UNITS, range(stage.count)
        if number == len(every) - 1:
            units = list(order[: MOST_CLASSES if stage.count <= MOST_CLASSES else LIKELIEST])
        else:
            units = list((favoured[number] if favoured else order)[:most])
        if view.pinned and view.pinned[0] == number and view.pinned[1] < stage.count:
            units = units if view.pinned[1] in units else [*units[:-1], view.pinned[1]]
        folded = tuple(group) if len(group) > 1 else ()
        if folded:
            stage = replace(stage, kind="folded", start=every[group[0]].start)
        columns.append(Column(number, stage, tuple(sorted(units)), folded))
    opened = view.opened if view.opened in range(len(every)) else None
    return Layout(network, every, tuple(columns), opened)


def with_likeliest(layout: Layout, logits: Array, *wanted: int | None) -> Layout:
    """Of many classes, shows the likeliest, and those `wanted`."""
    if len(logits) <= MOST_CLASSES:
        return layout
    order = np.argsort(-logits, kind="stable").tolist()
    kept = [unit for unit in order if unit in wanted]
    shown = list(dict.fromkeys(kept + order[:LIKELIEST]))[:LIKELIEST]
    likeliest = sorted(shown, key=order.index)
    last = replace(layout.columns[-1], units=tuple(likeliest))
    return replace(layout, columns=(*layout.columns[:-1], last))


def _groups(count: int, view: View) -> list[range]:
    """The stages of each column."""
    last = count - 1
    if last - 1 <= view.room:
        return [range(n, n + 1) for n in range(count)]
    first = max(1, min(view.focus, last - view.room + 1))
    end = first + view.room - 1 - (1 < first < last - view.room + 1)
    middle = [range(1, first), *(range(n, n + 1) for n in range(first, end)), range(end, last)]
    return [group for group in (range(1), *middle, range(last, count)) if group]
