"""Convolution as one matrix product for each row of the output."""

from dataclasses import dataclass
from typing import Literal

from ..fast.layers.layout import channel_sum, per_channel
from ..fast.layers.matmul import product, summed_products
from ..fast.layers.windows import Windows
from ..fast.layers.winograd import correlate_in_tiles, tiles_pay
from .layer import NO_GRADIENT, Array, Backward, Context, Layer, Parameter, Shape, picture_shape


@dataclass(frozen=True)
class Conv(Layer):
    """Slides small kernels over the picture, sharing their weights across all positions.

    O = X ∗ F + b       F: (kernel, kernel, channels, filters)   b: (filters,)
    D_out = floor((D_in + 2p − k)/s) + 1

    With each k×k window of X as a column of P, this is a dense layer:
    O = Fᵀ·P            dF = X ∗ dO = P·dOᵀ         dX = dO ∗full rot180(F)
    """

    kind = "conv"
    filters: int = 16
    kernel: int = 3
    stride: int = 1
    padding: int | Literal["same"] = 0

    def __post_init__(self) -> None:
        self.require_whole("filters", 1, 4096)
        self.require_whole("kernel", 1, 256)
        self.require_whole("stride", 1, 256)
        if self.padding != "same":
            self.require_whole("padding", 0, 256)

    def margins(self, size: int) -> tuple[int, int]:
        """The zeros before and after an axis. "same" puts an odd one after, as Keras does."""
        if self.padding != "same":
            return self.padding, self.padding
        total = max(self.kernel - (size - 1) % self.stride - 1, 0)
        return total // 2, total - total // 2

    def output_size(self, size: int) -> int:
        return (size + sum(self.margins(size)) - self.kernel) // self.stride + 1

    def output_shape(self, shape: Shape) -> Shape:
        height, width, _ = picture_shape(shape)
        if self.output_size(min(height, width)) < 1:
            raise ValueError(
                f"a {self.kernel}×{self.kernel} kernel does not fit its {height}×{width} input; "
                "use a smaller kernel, padding, or less pooling above it"
            )
        return self.output_size(height), self.output_size(width), self.filters

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {
            "W": Parameter((self.kernel, self.kernel, shape[2], self.filters), "weight"),
            "b": Parameter((self.filters,), "bias"),
        }

    def forward(self, X: Array, context: Context) -> tuple[Array, Backward]:
        return add_bias(*self.correlate(X, context), context)

    def correlate(self, X: Array, context: Context) -> tuple[Array, Backward]:
        """X ∗ F, without the bias."""
        height, channels, width, n = X.shape
        rows, columns = context.kept or (self.output_size(height), self.output_size(width))
        top, left = self.margins(height)[0], self.margins(width)[0]
        windows = Windows(self.kernel, self.stride, rows, columns, top, left)
        if (self.kernel, self.stride) == (3, 1) and tiles_pay(channels, self.filters, n):
            return correlate_in_tiles(X, windows, context)
        F, P = context.parameters["W"], windows.cut(X)
        O = product(F.reshape(-1, self.filters).T, P)

        def backward(dO: Array) -> Array:
            dO = dO.reshape(O.shape)
            context.gradients["W"][:] = summed_products(P, dO).reshape(F.shape)
            return windows.carry_back(F, dO, X.shape) if context.needs_dx else NO_GRADIENT

        return O.reshape(rows, self.filters, columns, n), backward


def add_bias(O: Array, earlier: Backward, context: Context) -> tuple[Array, Backward]:
    """O + b, in place; db = Σ dO over images and positions. `earlier` carries dO further back."""
    O += per_channel(context.parameters["b"], O)

    def backward(dO: Array) -> Array:
        context.gradients["b"][:] = channel_sum(dO)
        return earlier(dO)

    return O, backward
