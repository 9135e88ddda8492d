"""The twin of a 1×1 convolution. Each row of X already is a matrix of windows: O = Fᵀ·X."""

from ...nn.convolution import Conv
from ...nn.layer import Array, Backward
from .context import NO_GRADIENT, TwinContext
from .convolution import add_bias
from .layout import contiguous
from .matmul import product


def pointwise(layer: Conv, X: Array, context: TwinContext) -> tuple[Array, Backward]:
    F = context.parameters["W"][0, 0]
    P = contiguous(X).reshape(*X.shape[:2], -1)
    O = product(F.T, P)

    def backward(dO: Array) -> Array:
        dO = dO.reshape(O.shape)
        context.gradients["W"][0, 0] = _side_by_side(P) @ _side_by_side(dO).T
        return product(F, dO).reshape(X.shape) if context.needs_dx else NO_GRADIENT

    return add_bias(O.reshape(len(X), layer.filters, *X.shape[2:]), backward, context)


def _side_by_side(rows: Array) -> Array:
    """One long product then gives dF, where each row's own would have to be added up."""
    return rows.swapaxes(0, 1).reshape(rows.shape[1], -1)
