"""The one path from a picture to a network's input, prepared as its dataset was."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from ..nn.layer import Array
from .dataset import Preparation
from .pictures import open_picture

Stages = list[tuple[str, Array]]


@dataclass(frozen=True, eq=False)
class Prepared:
    pixels: Array | None
    """(height, width, channels) bytes, or None when nothing is drawn."""
    stages: Stages
    """Titles and pictures (bytes), from the original to `pixels`."""


def prepare(picture: Image.Image, how: Preparation, shape: tuple[int, int, int]) -> Prepared:
    if picture.mode not in ("L", "RGB"):
        picture = open_picture(picture)
    if how == "object":
        from .cutout import cut_out

        return Prepared(*cut_out(picture, shape))
    height, width, channels = shape
    stages = [("Original", np.asarray(picture))]
    if how == "handwriting":
        from .ink import find_ink

        ink = Image.fromarray((255 * find_ink(picture)).astype(np.uint8))
        if not ink.getbbox():
            return Prepared(None, stages)
        small = ImageOps.pad(ink.crop(ink.getbbox()), (width * 5 // 7, height * 5 // 7))
        picture = Image.new("L", (width, height))
        picture.paste(small, (width // 7, height // 7))
    fitted = ImageOps.fit(picture.convert("L" if channels == 1 else "RGB"), (width, height))
    pixels = np.asarray(fitted).reshape(shape)
    return Prepared(pixels, [*stages, (f"{width}×{height}", np.asarray(fitted))])
