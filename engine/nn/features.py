"""Inputs made by hand from a point's two coordinates, so that less is left to learn."""

from dataclasses import dataclass

import numpy as np

from .layer import Array, Backward, Context, Layer, Shape

TERMS = {"x": "x", "y": "y", "xx": "x²", "yy": "y²", "xy": "x·y", "sinx": "sin x", "siny": "sin y"}
"""As each is typed, and as it is shown."""


@dataclass(frozen=True)
class Features(Layer):
    """Turns a point (x, y) into terms such as x², x·y and sin x, typed as x+y+xx+yy+xy+sinx+siny.

    x and y are the first two numbers of each row p. Matrices of 0 and 1 choose each term's parts:

    F = (p·A) ∘ (p·B + c) + sin(p·S)
    dp = (dF ∘ (p·B + c))·Aᵀ + (dF ∘ p·A)·Bᵀ + (dF ∘ cos(p·S))·Sᵀ
    """

    kind = "features"
    needs_row = True
    terms: str = "x+y+xx+yy+xy+sinx+siny"

    def __post_init__(self) -> None:
        if not TERMS.keys() >= set(self.chosen):
            raise ValueError(f"terms must be some of {'+'.join(TERMS)}, not {self.terms}")

    @property
    def chosen(self) -> list[str]:
        return str(self.terms).split("+")

    def output_shape(self, shape: Shape) -> Shape:
        if shape[0] < 2:
            raise ValueError("it needs two numbers, x and y, but gets one")
        return (len(self.chosen),)

    def matrices(self, inputs: int) -> tuple[Array, Array, Array, Array]:
        """A, B and S, each (inputs, terms), and c, (terms,)."""
        A, B, S = np.zeros((3, inputs, len(self.chosen)), np.float32)
        for column, term in enumerate(self.chosen):
            factors = [S] if term.startswith("sin") else [A, B]
            for matrix, letter in zip(factors, term.removeprefix("sin"), strict=False):
                matrix["xy".index(letter), column] = 1
        return A, B, S, 1 - B.sum(axis=0)

    def forward(self, p: Array, context: Context) -> tuple[Array, Backward]:
        A, B, S, c = self.matrices(p.shape[1])
        first, second, angle = p @ A, p @ B + c, p @ S
        F = first * second + np.sin(angle)

        def backward(dF: Array) -> Array:
            dp: Array = (dF * second) @ A.T + (dF * first) @ B.T + (dF * np.cos(angle)) @ S.T
            return dp

        return F, backward
