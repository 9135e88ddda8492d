"""Convolution: small kernels that slide over the image, with the same weights at every place."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .layer import Array, Backward, Context, Layer, Parameter, Shape
from .windows import col2im, im2col

Padding = int | Literal["same"]


class Sliding(Layer):
    """The geometry of a kernel of size k that moves in strides of s, over p zeros of padding.

    D_out = floor((D_in + 2p − k)/s) + 1
    """

    needs_picture = True
    kernel: int
    stride: int
    padding: Padding

    def __post_init__(self) -> None:
        self.require_whole("kernel", 1, 256)
        self.require_whole("stride", 1, 256)
        if self.padding != "same":
            self.require_whole("padding", 0, 256)

    @property
    def window(self) -> tuple[int, int]:
        return self.kernel, self.stride

    def margins(self, length: int) -> tuple[int, int]:
        """With "same", just enough for D_out = ceil(D_in/s). An odd zero goes after."""
        if self.padding != "same":
            return self.padding, self.padding
        total = max(self.kernel - (length - 1) % self.stride - 1, 0)
        return total // 2, total - total // 2

    def output_size(self, length: int) -> int:
        return (length + sum(self.margins(length)) - self.kernel) // self.stride + 1

    def output_shape(self, shape: Shape) -> Shape:
        height, width, channels = shape
        if self.output_size(min(height, width)) < 1:
            raise ValueError(
                f"a {self.kernel}×{self.kernel} kernel does not fit its {height}×{width} input; "
                "use a smaller kernel, padding, or less pooling above it"
            )
        return self.output_size(height), self.output_size(width), channels

    def windows(self, X: Array) -> tuple[Array, Backward]:
        """P = im2col of X with its padding, and the way back from dP to dX."""
        _, height, width, _ = X.shape
        (top, bottom), (left, right) = self.margins(height), self.margins(width)
        padded = np.pad(X, [(0, 0), (top, bottom), (left, right), (0, 0)])

        def backward(dP: Array) -> Array:
            return col2im(dP, padded.shape, self.stride)[:, top : top + height, left : left + width]

        return im2col(padded, self.kernel, self.stride), backward


@dataclass(frozen=True)
class Conv(Sliding):
    """Slides small kernels over the picture, sharing their weights across all positions.

    O = X ∗ F + b       F: (kernel, kernel, channels, filters)   b: (filters,)

    With each window of X as one row of P, this is a dense layer:
    O = P·F + b         dF = Pᵀ·dO, which is X ∗ dO         db = Σ dO
    dP = dO·Fᵀ          dX = col2im(dP), which is dO ∗full rot180(F)
    """

    kind = "conv"
    width_field = "filters"
    filters: int = 16
    kernel: int = 3
    stride: int = 1
    padding: Padding = 0

    def __post_init__(self) -> None:
        self.require_whole("filters", 1, 4096)
        super().__post_init__()

    def output_shape(self, shape: Shape) -> Shape:
        return *super().output_shape(shape)[:2], self.filters

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {
            "W": Parameter((self.kernel, self.kernel, shape[2], self.filters)),
            "b": Parameter((self.filters,), "bias"),
        }

    def forward(self, X: Array, context: Context) -> tuple[Array, Backward]:
        kernels, b = context.parameters["W"], context.parameters["b"]
        windows, windows_backward = self.windows(X)
        F = kernels.reshape(-1, self.filters)  # a kernel in each column
        P = windows.reshape(-1, len(F))  # a window in each row
        O = P @ F + b

        def backward(dO: Array) -> Array:
            dO = dO.reshape(O.shape)
            context.gradients["W"] = (P.T @ dO).reshape(kernels.shape)
            context.gradients["b"] = dO.sum(axis=0)
            dP = dO @ F.T
            return windows_backward(dP.reshape(windows.shape))

        return O.reshape(*windows.shape[:3], self.filters), backward


@dataclass(frozen=True)
class Depthwise(Sliding):
    """Slides one kernel over each channel alone, for a small share of a convolution's work.

    O_c = X_c ∗ F_c + b_c       F: (kernel, kernel, channels)   b: (channels,)

    For each window P: O = Σ P ∘ F + b, so dF = Σ P ∘ dO and dP = dO ∘ F.
    """

    kind = "depthwise"
    kernel: int = 3
    stride: int = 1
    padding: Padding = 0

    def parameters(self, shape: Shape) -> dict[str, Parameter]:
        return {
            "W": Parameter((self.kernel, self.kernel, shape[2])),
            "b": Parameter((shape[2],), "bias"),
        }

    def forward(self, X: Array, context: Context) -> tuple[Array, Backward]:
        F, b = context.parameters["W"], context.parameters["b"]
        P, windows_backward = self.windows(X)
        O = np.einsum("nyxijc,ijc->nyxc", P, F) + b

        def backward(dO: Array) -> Array:
            context.gradients["W"] = np.einsum("nyxijc,nyxc->ijc", P, dO)
            context.gradients["b"] = dO.sum(axis=(0, 1, 2))
            dP = dO[:, :, :, None, None] * F
            return windows_backward(dP)

        return O, backward
