"""The one path from a picture to a network's input, prepared as its dataset was."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageOps

from ..nn.layer import Array
from . import Framing, Preparation
from .open import open_picture

if TYPE_CHECKING:
    from .handwriting.ink import Page
    from .handwriting.marks import Mark

Stages = list[tuple[str, Array]]
PictureShape = tuple[int, ...]
"""(height, width, channels)"""


@dataclass(frozen=True, eq=False)
class Prepared:
    pixels: Array | None
    """(height, width, channels) bytes, or None when nothing is drawn."""
    stages: Stages
    """Titles and pictures (bytes, grey or RGB), from the original to the network's input."""
    found: "tuple[Page, Mark] | None" = None
    """For handwriting that had to be looked for: all the ink, and what was taken from it."""


def prepare(
    picture: Image.Image,
    how: Preparation,
    shape: PictureShape,
    framing: Framing | None = None,
    *,
    pad: bool = False,
) -> Prepared:
    """`pad` says that it is from the drawing pad: black on white or clear, every mark meant."""
    if picture.mode not in ("L", "RGB"):
        picture = open_picture(picture)
    stages = [("Original", np.asarray(picture))]
    if how == "handwriting":
        return _handwriting(picture, shape, framing, stages, pad)
    if how == "object":
        from .objects.cutout import cut_out

        pixels, steps = cut_out(picture, shape)
        return Prepared(pixels, stages + [step for step in steps if step[0] != "Original"])
    fitted = ImageOps.fit(picture, (shape[1], shape[0])).convert("L" if shape[2] == 1 else "RGB")
    return _finished(np.asarray(fitted), shape, stages)


def prepare_mark(
    mark: "Mark", shape: PictureShape, framing: Framing | None, earlier: Stages
) -> Prepared:
    """The last steps for handwriting, from ink that has been found."""
    from .handwriting.glyph import centre, even_strokes

    strokes = even_strokes(mark, shape[0], shape[1], framing)
    stages = [("Ink found", _on_square(mark.mask)), ("Strokes evened", _on_square(strokes))]
    return _finished(centre(strokes, shape[0], shape[1], framing), shape, earlier + stages)


def _handwriting(
    picture: Image.Image, shape: PictureShape, framing: Framing | None, stages: Stages, pad: bool
) -> Prepared:
    from .handwriting.glyph import already_in_form
    from .handwriting.ink import drawing, read_pad, read_page

    if not pad and (pixels := already_in_form(picture, shape[0], shape[1], framing)) is not None:
        return _finished(pixels, shape, stages)
    page = read_pad(picture) if pad else read_page(picture).as_cell()
    evened = page.dark * (255 / max(page.dark.max(), 0.2))
    stages.append(("Paper removed", evened.astype(np.uint8)))
    if not (mark := drawing(page)):
        return Prepared(None, stages)
    return replace(prepare_mark(mark, shape, framing, stages), found=(page, mark))


def _on_square(ink: Array) -> Array:
    margins = (max(ink.shape) * 11 // 10 + 2 - np.array(ink.shape)) // 2
    return np.pad((ink * np.uint8(255)).astype(np.uint8), np.stack([margins, margins], axis=1))


def _finished(image: Array, shape: PictureShape, stages: Stages) -> Prepared:
    pixels = np.broadcast_to(np.atleast_3d(image), shape).copy()
    return Prepared(pixels, [*stages, (f"{shape[1]}×{shape[0]} input", image)])
