"""A network's stages as the diagram's columns, and the units that each shows."""

from dataclasses import dataclass, replace

import numpy as np

from ...nn.layer import Array
from ...nn.network import Network
from .inlining import Inlined, inlined
from .stages import Stage, blocks, stages

ONE_TO_ONE = ("depthwise", "excite", "average", "join")
"""In these, unit i is made from unit i of the stage before."""
LONGEST_BLOCK = 5
"""An open block with more stages than this is folded."""
MOST_MAPS, MOST_UNITS, MOST_CLASSES, LIKELIEST = 8, 16, 12, 10
Favoured = tuple[tuple[int, ...], ...]
"""For each stage, the units that are most worth showing, best first."""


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
    inside: int | None = None
    """A stage of the one block that is open. Any other block is one column."""


@dataclass(frozen=True)
class DrawnStage:
    number: int
    """Of its stage, or of the last that is folded into it."""
    stage: Stage
    units: tuple[int, ...]
    folded: tuple[range, ...] = ()
    """The stages of each layer or block that is folded into it."""


@dataclass(frozen=True)
class Layout:
    network: Inlined
    stages: tuple[Stage, ...]
    columns: tuple[DrawnStage, ...]
    opened: int | None
    inside: range
    """The stages of the open block."""


def lay_out(network: Network, view: View, favoured: Favoured = ()) -> Layout:
    """A wide layer shows its `favoured` units, or without any, its first."""
    every, closed, columns = stages(network), blocks(network), list[DrawnStage]()
    inside = next((block for block in closed if view.inside in block), range(0))
    whole = {n: block for block in closed if block != inside for n in block}
    parts = list(dict.fromkeys(whole.get(n, range(n, n + 1)) for n in range(len(every))))
    focus = next((at for at, part in enumerate(parts) if view.focus in part), len(parts))
    room = max(view.room, min(len(inside), LONGEST_BLOCK) + 2)
    if view.focus in inside and len(inside) <= LONGEST_BLOCK:
        focus -= view.focus - inside.start
    for places in _groups(len(parts), room, focus):
        group = parts[places.start : places.stop]
        number, stage = group[-1][-1], every[group[-1][-1]]
        pictured = len(stage.shape) == 3 or (number == 1 and len(every[0].shape) == 3)
        most, order = MOST_MAPS if pictured else MOST_UNITS, range(stage.count)
        if number == len(every) - 1:
            units = list(order[: MOST_CLASSES if stage.count <= MOST_CLASSES else LIKELIEST])
        else:
            maker = max(n for n in range(number + 1) if every[n].kind not in ONE_TO_ONE)
            units = list((favoured[maker] if favoured else order)[:most])
        if view.pinned and view.pinned[0] == number and view.pinned[1] < stage.count:
            units = units if view.pinned[1] in units else [*units[:-1], view.pinned[1]]
        folded = tuple(group) if len(group) > 1 else ()
        if number > group[0].start:
            first = every[group[0].start]
            stage = replace(stage, kind="folded" if folded else "block", start=first.start)
        columns.append(DrawnStage(number, stage, tuple(sorted(units)), folded))
    opened = view.opened if view.opened in range(len(every)) else None
    return Layout(inlined(network), every, tuple(columns), opened, inside)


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


def _groups(count: int, room: int, focus: int) -> list[range]:
    """Of so many layers and closed blocks, those of each column."""
    last = count - 1
    if last - 1 <= room:
        return [range(n, n + 1) for n in range(count)]
    first = max(1, min(focus, last - room + 1))
    end = first + room - 1 - (1 < first < last - room + 1)
    middle = [range(1, first), *(range(n, n + 1) for n in range(first, end)), range(end, last)]
    return [group for group in (range(1), *middle, range(last, count)) if group]
