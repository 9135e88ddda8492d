"""MobileNetV3-Large (Howard et al., 2019), written as a table of the layers in this folder.

It has no batch normalisation. Once trained, that only scales and shifts each channel, which the
convolution before it can do as well.
"""

from dataclasses import dataclass
from typing import NamedTuple

from .activations import HardSwish, ReLU
from .blocks import Frozen, Residual
from .convolution import Conv, Depthwise
from .dense import Dense
from .layer import Layer, Shape
from .pooling import GlobalAveragePool
from .squeeze_excite import SqueezeExcite


class Bottleneck(NamedTuple):
    """Widens to `expanded` channels, filters each of them alone, and narrows to `filters`."""

    expanded: int
    kernel: int
    stride: int
    squeezed: int
    """The units of its squeeze-and-excite, or 0 for none."""
    filters: int
    activation: type[Layer]

    def layers(self, channels: int) -> tuple[Layer, ...]:
        widen = (Conv(self.expanded, 1), self.activation()) if self.expanded > channels else ()
        depthwise = Depthwise(self.kernel, self.stride, self.kernel // 2), self.activation()
        excite = (SqueezeExcite(self.squeezed),) if self.squeezed else ()
        layers = *widen, *depthwise, *excite, Conv(self.filters, 1)
        return (Residual(layers),) if self.stride == 1 and self.filters == channels else layers


BLOCKS = (
    Bottleneck(16, 3, 1, 0, 16, ReLU),
    Bottleneck(64, 3, 2, 0, 24, ReLU),
    Bottleneck(72, 3, 1, 0, 24, ReLU),
    Bottleneck(72, 5, 2, 24, 40, ReLU),
    Bottleneck(120, 5, 1, 32, 40, ReLU),
    Bottleneck(120, 5, 1, 32, 40, ReLU),
    Bottleneck(240, 3, 2, 0, 80, HardSwish),
    Bottleneck(200, 3, 1, 0, 80, HardSwish),
    Bottleneck(184, 3, 1, 0, 80, HardSwish),
    Bottleneck(184, 3, 1, 0, 80, HardSwish),
    Bottleneck(480, 3, 1, 120, 112, HardSwish),
    Bottleneck(672, 3, 1, 168, 112, HardSwish),
    Bottleneck(672, 5, 2, 168, 160, HardSwish),
    Bottleneck(960, 5, 1, 240, 160, HardSwish),
    Bottleneck(960, 5, 1, 240, 160, HardSwish),
)


@dataclass(frozen=True)
class MobileNet(Layer):
    """A network that has already learnt from a million photos. It gives 1,280 features.

    Its last `learning` blocks, and the two layers after them, go on learning. The rest is frozen.
    """

    kind = "mobilenet"
    needs_picture = True
    learning: int = 0

    def __post_init__(self) -> None:
        self.require_whole("learning", 0, len(BLOCKS))

    @property
    def unrolled(self) -> tuple[Layer, ...]:
        layers: list[Layer] = [Frozen((Conv(16, 3, 2, 1), HardSwish()))]
        channels = 16
        for index, block in enumerate(BLOCKS):
            own, channels = block.layers(channels), block.filters
            layers += own if index >= len(BLOCKS) - self.learning else [Frozen(own)]
        maps, features = (Conv(960, 1), HardSwish()), (Dense(1280), HardSwish())
        if self.learning:
            return *layers, *maps, GlobalAveragePool(), *features
        return *layers, Frozen(maps), GlobalAveragePool(), Frozen(features)

    def output_shape(self, shape: Shape) -> Shape:
        """Asked only where a network has not unrolled it."""
        raise ValueError("mobilenet reads the picture itself; put it first, outside any brackets")
