"""The part of the diagram that no image changes: titles, receptive fields, and weights."""

from collections.abc import Sequence

from ...nn.convolution import Conv
from ...nn.dense import Flatten
from ...nn.dropout import Dropout
from ...nn.features import TERMS, Features
from ...nn.layer import Array, Layer, Shape
from ...nn.network import Network
from ...nn.notation import format_layer
from .packing import LONGEST_SIDE, Payload, pack, spacing
from .stages import Column, Layout, has_skip, is_local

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

    chips, columns = _chips(network, hidden), []
    for place, column in enumerate(layout.columns):
        stage, head = column.stage, network.layers[column.stage.start]
        pooled = max(i for i in range(stage.stop + 1) if network.shapes[i] == stage.shape)
        own = range(0) if column.folded else range(stage.start, stage.stop)
        described = {
            "stage": column.number,
            "kind": stage.kind,
            "title": _title(layout, column),
            "layers": [chips[index] for index in own if index in chips],
            "count": stage.count,
            "units": column.units,
            "shape": network.shapes[stage.active],
            "outShape": stage.shape,
            "steps": _acting(network.layers[stage.summed : stage.active]),
            "after": _acting(network.layers[stage.active : stage.stop]),
            "field": fields[stage.active],
            "outField": fields[pooled],
            "pool": _pool(network.layers, network.shapes, stage.active, stage.stop),
            "skip": has_skip(network, stage),
            "folded": [
                {"stage": n, "text": chip(network.layers[layout.stages[n].start], 0)["text"]}
                for n in column.folded
            ],
        }
        if stage.kind in ("conv", "depthwise"):
            described["window"] = _widened(fields[0], head, network.shapes[stage.start])
        if arrays and stage.kind in ("conv", "dense"):
            described |= _weights(arrays[stage.start]["W"], layout.columns[place - 1], column)
        elif arrays and stage.kind == "depthwise":
            described |= _kernels(arrays[stage.start]["W"][:, :, None], [0], column.units)
        elif arrays and (place, stage.kind) == (1, "block") and _begins_with_conv(head):
            W, channels = arrays[stage.start]["0.W"], layout.columns[0].units
            described |= _kernels(W, channels, column.units) if W.shape[3] == stage.count else {}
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
        "skip": False,
    }


def chip(layer: Layer, index: int) -> Payload:
    text = format_layer(layer)
    short = layer.kind if layer.inner or type(layer) is Features else " ".join(text.split()[:2])
    return {"index": index, "text": short[:40], "full": text[:300]}


def _chips(network: Network, hidden: Sequence[Layer]) -> dict[int, Payload]:
    """By place in the network. All the parts of an unrolled first layer stand for that layer."""
    chips, written = {}, 0
    if hidden and len(parts := hidden[0].unrolled) > 1:
        for index, part in enumerate(parts):
            named = {"text": f"block {index}"} if part.inner else {}
            chips[index] = chip(part, 0) | named | {"part": True}
        chips[0], written = chip(hidden[0], 0), 1
    for index in range(len(chips), len(network.layers)):
        if written < len(hidden) and network.layers[index] == hidden[written]:
            chips[index], written = chip(hidden[written], written), written + 1
    return chips


def _acting(layers: Sequence[Layer]) -> list[str]:
    return [layer.kind for layer in layers if type(layer) not in (Flatten, Dropout)]


def _title(layout: Layout, column: Column) -> str:
    stage, earlier = column.stage, layout.stages[1 : column.number]
    if stage.kind == "input":
        return "What it sees"
    if column is layout.columns[-1]:
        return "Its answer"
    if column.folded:
        return f"{len(column.folded)} stages, folded"
    if stage.kind == "conv" or (stage.kind == "block" and not earlier and len(stage.shape) == 3):
        depth = sum(before.kind in ("conv", "block") for before in earlier)
        return ("Finds edges", "Finds shapes", "Finds parts")[min(depth, 2)]
    if stage.kind == "depthwise":
        return "Filters each"
    if stage.kind == "dense":
        return "Weighs them" if earlier else "Finds patterns"
    return "Refines them" if stage.kind == "block" else "Transforms"


def _widened(field: Field | None, layer: Layer, shape: Shape) -> Field | None:
    """The receptive field after a layer, or None if that is everything or is not known."""
    if field is None or len(shape) != 3:
        return None
    for inner in layer.inner:
        field, shape = _widened(field, inner, shape), inner.output_shape(shape)
    if layer.inner or is_local(layer):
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


def _weights(W: Array, source: Column, column: Column) -> Payload:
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


def _begins_with_conv(block: Layer) -> bool:
    return type(block.inner[0]) is Conv
