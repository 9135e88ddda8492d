"""One position of a sliding kernel, as HTML."""

import numpy as np

from engine.lessons.convolution import Sliding
from engine.nn.layer import Array

from ..images import diverging
from .number_grid import framed, in_a_row, number, number_grid, titled


def pictures(sliding: Sliding, row: int, column: int) -> str:
    """The input with the window framed, and the output with the number that it makes."""
    grey = np.rint(255 * sliding.picture).astype(np.uint8)
    cell = slice(row, row + 1), slice(column, column + 1)
    before, after = (f"{len(grid)}×{len(grid)}" for grid in (grey, sliding.output))
    return in_a_row(
        titled(f"X, padded: {before}", framed(grey, sliding.window(row, column), "The input")),
        "→",
        titled(
            f"O: {after}, orange + and blue −",
            framed(diverging(sliding.output), cell, "The output"),
        ),
    )


def window_sum(sliding: Sliding, row: int, column: int) -> str:
    return in_a_row(
        titled("The window", number_grid(sliding.picture[sliding.window(row, column)])),
        "∘",
        titled("F", number_grid(sliding.kernel)),
        "=",
        titled("Products", number_grid(sliding.terms(row, column))),
        "→",
        titled("Their sum", number_grid(sliding.output[row, column].reshape(1, 1))),
    )


def grids(sliding: Sliding, names: tuple[str, str, str], row: int, column: int) -> str:
    """All three grids as numbers, above the sum for one position."""
    window = sliding.window(row, column)
    pairs = zip(sliding.picture[window].flat, sliding.kernel.flat, strict=True)
    terms = " + ".join(f"{_factor(a)}×{_factor(b)}" for a, b in pairs)
    return (
        in_a_row(
            titled(names[0], _marked(sliding.picture, window)),
            "∗",
            titled(names[1], number_grid(sliding.kernel)),
            "=",
            titled(names[2], _marked(sliding.output, (row, column))),
        )
        + f"<br><p>{terms} = <b>{number(sliding.output[row, column])}</b></p>"
    )


def _marked(values: Array, part: tuple[slice, slice] | tuple[int, int]) -> str:
    marks = np.zeros(values.shape, bool)
    marks[part] = True
    return number_grid(values, marks)


def _factor(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)
