"""The part of the diagram that no image changes: titles, receptive fields, and weights."""

from collections.abc import Sequence

from ...nn.dense import Flatten
from ...nn.dropout import Dropout
from ...nn.features import TERMS, Features
from ...nn.layer import Array, Layer, Shape
from ...nn.network import Network
from .inlining import Join
from .layout import ONE_TO_ONE, DrawnStage, Layout
from .names import Names, chip
from .packing import LONGEST_SIDE, Payload, pack, spacing
from .stages import fork_of, is_local

Field = tuple[tuple[int, int, int], ...]
"""For rows and for columns: pixel i sees `size` input pixels, from `first + i * jump` on."""
LARGEST_KERNEL, LONGEST_NAME = 16, 60


def structure(layout: Layout, weights: Array | None, hidden: Sequence[Layer]) -> list[Payload]:
    """`hidden` is the network's layers as the user wrote them, which is how edits name them."""
    network = layout.network
    arrays = None if weights is None else network.unpack(weights)
    fields: list[Field | None] = [((0, 1, 1), (0, 1, 1))]
    for layer, shape in zip(network.layers, network.shapes, strict=False):
        fields.append(_widened(fields[-1], layer, shape))

    names, columns = Names(layout, hidden), []
    for place, column in enumerate(layout.columns):
        stage, head = column.stage, network.layers[column.stage.start]
        pooled = max(i for i in range(stage.stop + 1) if network.shapes[i] == stage.shape)
        fork = fork_of(network, stage)
        described = {
            "stage": column.number,
            "kind": stage.kind,
            "title": names.title(column),
            "layers": names.chips(column),
            "count": stage.count,
            "units": column.units,
            "shape": network.shapes[stage.active],
            "outShape": stage.shape,
            "steps": _acting(network.layers[stage.summed : stage.active]),
            "after": _acting(network.layers[stage.active : stage.stop]),
            "field": fields[stage.active],
            "outField": fields[pooled],
            "pool": _pool(network.layers, network.shapes, stage.active, stage.stop),
            "skip": None if fork is None else _carrier(layout, fork),
            "oneToOne": stage.kind in ONE_TO_ONE,
            "inside": column.number in layout.inside and not column.folded,
            "opens": _first_stage(layout, stage.start) if stage.kind == "block" else None,
            "folded": [
                {"stage": part[0], "last": part[-1], "text": names.of(part)}
                for part in column.folded
            ],
        }
        if stage.kind in ("conv", "depthwise"):
            described["window"] = _widened(fields[0], head, network.shapes[stage.start])
        if arrays and stage.kind in ("conv", "dense"):
            described |= _weights(arrays[stage.start]["W"], layout.columns[place - 1], column)
        elif arrays and stage.kind == "depthwise":
            described |= _kernels(arrays[stage.start]["W"][:, :, None], [0], column.units)
        columns.append(described)
    return columns


def input_names(network: Network, features: Sequence[str]) -> list[str]:
    """Of a network that reads rows with those features: what its input column holds."""
    first = network.layers[0]
    names = [TERMS[term] for term in first.chosen] if type(first) is Features else features
    return [name[:LONGEST_NAME] for name in names]


def failed_column(hidden: Sequence[Layer], index: int) -> Payload:
    """Stands for the layer that cannot work, and those after it."""
    return {
        "stage": -1,
        "kind": "failed",
        "title": "Cannot work",
        "layers": [chip(layer, place) for place, layer in enumerate(hidden) if place >= index],
        "count": 0,
        "units": (),
        "shape": (0,),
        "folded": (),
        "skip": None,
    }


def _carrier(layout: Layout, fork: int) -> int:
    """The place of the column that a skip connection leaves from."""
    return max(p for p, column in enumerate(layout.columns) if not p or column.stage.start < fork)


def _first_stage(layout: Layout, start: int) -> int:
    return next(n for n, stage in enumerate(layout.stages) if n and stage.start == start)


def _acting(layers: Sequence[Layer]) -> list[str]:
    return [layer.kind for layer in layers if type(layer) not in (Flatten, Dropout)]


def _widened(field: Field | None, layer: Layer, shape: Shape) -> Field | None:
    """The receptive field after a layer, or None if that is everything or is not known."""
    if field is None or len(shape) != 3:
        return None
    if type(layer) is Join or is_local(layer):
        return field
    if layer.window is None or field is None:
        return None
    size, stride = layer.window
    return tuple(
        (first - layer.margins(length)[0] * jump, jump * stride, seen + (size - 1) * jump)
        for (first, jump, seen), length in zip(field, shape, strict=False)
    )


def _pool(layers: Sequence[Layer], shapes: Sequence[Shape], start: int, stop: int) -> Field | None:
    """What each pixel of values[stop] sees of values[start]."""
    field: Field | None = ((0, 1, 1), (0, 1, 1))
    for index in range(start, stop):
        if len(shapes[index + 1]) == 3:
            field = _widened(field, layers[index], shapes[index])
    return field


def _weights(W: Array, source: DrawnStage, column: DrawnStage) -> Payload:
    """`links` is the summed weight between shown units; `kernels` is (units, sources, h, w)."""
    shape, sources = source.stage.shape, list(source.units)
    shown = W[..., list(column.units)]
    links = shown.reshape(-1, source.stage.count, shown.shape[-1])[:, sources].sum(axis=0)
    described = {"links": pack(links)}
    if column.stage.kind == "conv":
        return described | _kernels(W, sources, column.units)
    if source.stage.kind == "input" and len(shape) == 3:
        return described | _kernels(W.reshape(*shape, -1), sources, column.units, LONGEST_SIDE)
    return described


def _kernels(
    W: Array, sources: Sequence[int], units: Sequence[int], longest: int = LARGEST_KERNEL
) -> Payload:
    step = spacing(W.shape[:3], longest)
    shown = W[::step, ::step, :, list(units)][:, :, list(sources)]
    return {"kernels": pack(shown.transpose(3, 2, 0, 1))}
