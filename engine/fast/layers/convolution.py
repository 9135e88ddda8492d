"""The twin of convolution: one matrix product for each row of the output.

With each window of X as a column of P:  O = Fᵀ·P  and  dF = P·dOᵀ.
"""

from ...nn.convolution import Conv
from ...nn.layer import Array, Backward
from .context import NO_GRADIENT, TwinContext
from .layout import channel_sum, per_channel
from .matmul import product, products_with_transpose
from .windows import Windows
from .winograd import correlate_in_tiles, tiles_pay


def conv(layer: Conv, X: Array, context: TwinContext) -> tuple[Array, Backward]:
    return add_bias(*correlate(layer, X, context), context)


def correlate(layer: Conv, X: Array, context: TwinContext) -> tuple[Array, Backward]:
    """X ∗ F, without the bias."""
    height, _, width, n = X.shape
    rows, columns = context.kept or (layer.output_size(height), layer.output_size(width))
    top, left = layer.margins(height)[0], layer.margins(width)[0]
    windows = Windows(layer.kernel, layer.stride, rows, columns, top, left)
    if layer.window in ((3, 1), (5, 1)) and tiles_pay(
        X, windows, layer.filters, context.mode.training
    ):
        return correlate_in_tiles(X, windows, context)
    F, P = context.parameters["W"], windows.cut(X)
    O = product(F.reshape(-1, layer.filters).T, P)

    def backward(dO: Array) -> Array:
        dO = dO.reshape(O.shape)
        context.gradients["W"][:] = products_with_transpose(P, dO).sum(axis=0).reshape(F.shape)
        return windows.carry_back(F, dO, X.shape) if context.needs_dx else NO_GRADIENT

    return O.reshape(rows, layer.filters, columns, n), backward


def add_bias(O: Array, earlier: Backward, context: TwinContext) -> tuple[Array, Backward]:
    """O + b, in place; db = Σ dO over images and positions. `earlier` carries dO further back."""
    O += per_channel(context.parameters["b"], O)

    def backward(dO: Array) -> Array:
        context.gradients["b"][:] = channel_sum(dO)
        return earlier(dO)

    return O, backward
