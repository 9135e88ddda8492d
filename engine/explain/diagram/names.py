"""What the diagram calls its columns, and the layers in them."""

from collections.abc import Sequence

from ...nn.blocks import leaves
from ...nn.convolution import Depthwise
from ...nn.features import Features
from ...nn.layer import Layer
from ...nn.notation import format_layer
from .inlining import Join, is_block
from .layout import DrawnStage, Layout
from .packing import Payload
from .stages import blocks

TITLES = {
    "input": "What it sees",
    "depthwise": "Filters",
    "excite": "Rescales",
    "average": "Averages",
    "join": "Adds",
    "block": "Refines them",
}


class Names:
    """`hidden` is the network's layers as the user wrote them, which is how edits name them."""

    def __init__(self, layout: Layout, hidden: Sequence[Layer]) -> None:
        self.layout, self.hidden, whole = layout, hidden, layout.network.whole
        self.written: dict[int, int] = {}
        """By a layer's place in the whole network, its place in `hidden`, if the user wrote it."""
        self.unrolled = len(hidden[0].unrolled) if hidden and hidden[0].unrolled[1:] else 0
        index = int(bool(self.unrolled))
        for origin, layer in enumerate(whole.layers):
            if origin < self.unrolled:
                self.written[origin] = 0
            elif index < len(hidden) and layer == hidden[index]:
                self.written[origin], index = index, index + 1
        self.block_starts = {layout.stages[block[0]].start for block in blocks(layout.network)}

    def title(self, column: DrawnStage) -> str:
        stage, earlier = column.stage, self.layout.stages[1 : column.number]
        if column is self.layout.columns[-1]:
            return "Its answer"
        if column.folded:
            return f"{len(column.folded)} folded"
        if (
            stage.kind == "conv"
            and earlier
            and self.layout.network.layers[stage.start].window == (1, 1)
        ):
            return "Mixes"
        if stage.kind == "conv":
            depth = sum(before.kind == "conv" for before in earlier)
            return ("Finds edges", "Finds shapes", "Finds parts")[min(depth, 2)]
        if stage.kind == "dense":
            return "Weighs them" if earlier else "Finds patterns"
        return TITLES.get(stage.kind, "Transforms")

    def chips(self, column: DrawnStage) -> list[Payload]:
        """A layer that is `part` of what the user wrote has the index of that."""
        network, stage, found = self.layout.network, column.stage, []
        for place in range(0) if column.folded else range(stage.start, stage.stop):
            origin = network.origins[place]
            if (index := self.written.get(origin)) is None:
                continue
            outer, unrolled = network.whole.layers[origin], origin < self.unrolled
            begins = is_block(outer) and place == network.origins.index(origin)
            if unrolled and not place:
                found.append(chip(self.hidden[0], 0))
            elif begins and (place in self.block_starts or not unrolled):
                named = {"text": self._block(origin), "part": unrolled, "block": True}
                found.append(chip(outer, index) | named)
            if not (is_block(outer) and stage.kind == "block"):
                part = unrolled or is_block(outer)
                found.append(chip(network.layers[place], index) | {"part": part})
        return found

    def of(self, part: range) -> str:
        """A block or a stage, in a word or two."""
        network, start = self.layout.network, self.layout.stages[part[0]].start
        if len(part) > 1:
            return self._block(network.origins[start])
        return str(chip(network.layers[start], 0)["text"])

    def _block(self, origin: int) -> str:
        """Each of MobileNet's blocks has one depthwise layer, so that counts them."""
        whole = self.layout.network.whole
        if origin >= self.unrolled:
            return whole.layers[origin].kind
        so_far = leaves(whole.layers[: origin + 1], whole.shapes[0])
        return f"block {sum(type(layer) is Depthwise for layer, _, _ in so_far)}"


def chip(layer: Layer, index: int) -> Payload:
    text = layer.kind if type(layer) is Join else format_layer(layer)
    short = layer.kind if layer.inner or type(layer) is Features else " ".join(text.split()[:2])
    return {"index": index, "text": short[:40], "full": text[:300]}
