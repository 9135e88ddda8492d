"""One position of a sliding kernel, as HTML."""

from collections.abc import Sequence

import numpy as np

from engine.lessons.convolution import SlidingKernel
from engine.nn.layer import Array

from ...figures.images import diverging
from ..number_grid import framed, in_a_row, number_grid, titled


def pictures(sliding: SlidingKernel, row: int, column: int) -> str:
    """The input with the window framed, and the output with the number that it makes."""
    grey = np.rint(255 * sliding.picture).astype(np.uint8)
    cell = slice(row, row + 1), slice(column, column + 1)
    before, after = (f"{len(grid)}×{len(grid)}" for grid in (grey, sliding.output))
    return in_a_row(
        titled(f"X: {before}", framed(grey, sliding.window(row, column), "The input")),
        "→",
        titled(
            f"O: {after}",
            framed(diverging(sliding.output), cell, "The output"),
        ),
    )


def window_sum(sliding: SlidingKernel, row: int, column: int) -> str:
    return in_a_row(
        titled("The window", number_grid(sliding.picture[sliding.window(row, column)])),
        "∘",
        titled("F", number_grid(sliding.kernel)),
        "=",
        titled("Products", number_grid(sliding.terms(row, column))),
    )


def grids(sliding: SlidingKernel, names: Sequence[str], row: int, column: int) -> str:
    """All three grids as numbers, with one position marked."""
    return in_a_row(
        titled(names[0], marked(sliding.picture, sliding.window(row, column))),
        "∗",
        titled(names[1], number_grid(sliding.kernel)),
        "=",
        titled(names[2], marked(sliding.output, (row, column))),
    )


def marked(values: Array, part: tuple[slice, slice] | tuple[int, int]) -> str:
    marks = np.zeros(values.shape, bool)
    marks[part] = True
    return number_grid(values, marks)
