"""Framing ink as a dataset's images are framed.

Without a measured framing that is MNIST's: light strokes of a steady width in a 20×20 box,
centred by mass in 28×28.
"""

from math import sqrt

import numpy as np
from PIL import Image
from scipy import ndimage

from ...nn.layer import Array
from .. import Framing
from .marks import Mark
from .paper import rim, spread

BOX = 20 / 28
THINNEST, THICKEST = 2.3, 3.0
"""Stroke widths in a 28×28 picture. Larger pictures are for finer drawings, so get finer lines."""
FINE = 112
"""Strokes are redrawn at about this size, and then shrunk."""


def even_strokes(mark: Mark, height: int, width: int, framing: Framing | None) -> Array:
    """The mark fitted to the box, at a few times its final size, with the dataset's strokes."""
    zoom = _zoom(height, width)
    room = _box(height, width, framing) * zoom
    unit = zoom * sqrt(min(height, width) / 28)
    if framing:
        unit = zoom * framing.pen * min(height, width) / ((THINNEST + THICKEST) / 2)
        mark = _reshaped(mark, framing, room[1] / room[0])
    mask, pen = mark.mask, mark.pen
    scale = float(min(room / mask.shape))
    length = mark.length * scale
    thinnest = min(THINNEST * unit, 0.5 * room.prod() / length)  # a dense drawing must not clog
    growth = np.clip(pen * scale, thinnest, THICKEST * unit) - pen * scale
    growth = max(growth, -0.25 * pen * scale, -2 * unit)  # more would distort bold print
    scale = float(min((room - growth).clip(1) / mask.shape))
    size = np.maximum(np.round(np.array(mask.shape) * scale), 1).astype(int)
    cover = Image.fromarray(mask).convert("L").resize((size[1], size[0]), Image.Resampling.BILINEAR)
    # A hairline covers little of a pixel once shrunk, and must not be lost.
    solid = np.asarray(cover) >= 127 * min(1, 0.7 * pen * scale)
    solid = np.pad(solid, int(max(growth, 0) / 2) + 2)
    if growth >= 0:
        return np.asarray(
            (growth / 2 + 1.2 - ndimage.distance_transform_edt(~solid)).clip(0, 1), np.float32
        )
    depth = ndimage.distance_transform_edt(solid)
    spare = (spread(depth, int(unit)) - THINNEST * unit / 2).clip(0, -growth / 2)
    return np.asarray((depth - spare).clip(0, 1), np.float32)


def _reshaped(mark: Mark, framing: Framing, widest: float) -> Mark:
    """No more slanted than the dataset's writing, and if that is squeezed, no wider."""
    if mark.width > 2 * mark.height:  # a dash has no slant, and is not meant to be tall
        return mark
    rows, columns = np.nonzero(mark.mask)
    excess = mark.slant - np.clip(mark.slant, -framing.slant, framing.slant)
    across = columns - excess * rows
    if framing.squeeze:
        across *= min(1, widest * mark.height / (np.ptp(across) + 1))
    return mark.with_ink(rows, np.floor(across + 0.5).astype(int))


def centre(strokes: Array, height: int, width: int, framing: Framing | None) -> Array:
    """(height, width) bytes, from `even_strokes`."""
    zoom = _zoom(height, width)
    page = Image.new("L", (width * zoom, height * zoom))
    spare = np.array([height, width]) * zoom - strokes.shape
    corner = spare / 2
    if not framing or framing.centre == "mass":
        # MNIST's centre of mass lies on pixel 14, which is half a pixel past the middle.
        middle = np.divide([height, width], 2) if framing else np.array([height, width]) // 2 + 0.5
        wanted = middle * zoom - 0.5 - centre_of_mass(strokes)
        corner = np.where(spare < 0, corner, np.minimum(wanted.clip(0), spare))
    top, left = np.round(corner).astype(int).tolist()
    page.paste(Image.fromarray((255 * strokes).astype(np.uint8)), (left, top))
    return np.asarray(page.reduce(zoom))


def already_in_form(
    picture: Image.Image, height: int, width: int, framing: Framing | None
) -> Array | None:
    """Its pixels, if it is an image of this form, perhaps inverted or enlarged."""
    if picture.width < width or abs(picture.height * width / picture.width - height) > 0.5:
        return None
    grey = picture.convert("L")
    pixels = np.asarray(grey.resize((width, height), Image.Resampling.NEAREST))
    means = np.asarray(grey.resize((width, height), Image.Resampling.BOX), np.float32)
    too_fine = abs(means - pixels).sum()
    if np.median(rim(pixels)) > 127:
        pixels = 255 - pixels
    ink = pixels > 20
    if framing:  # such datasets are less strict, and their ink may fill the image
        on_black = np.median(rim(pixels)) <= 20 and too_fine <= 0.02 * pixels.sum()
        slack = (_box(height, width, framing) - [ink.any(axis).sum() for axis in (1, 0)]).min()
        return pixels if on_black and pixels.max() > 127 and abs(slack) < 2.5 else None
    if pixels.max() < 220 or np.median(pixels) > 2 or too_fine > 0.16 * pixels.sum():
        return None
    if picture.width > width and ink.mean() > 0.35:  # a sheet that happens to be well centred
        return None
    rows, columns = np.nonzero(ink)
    slack = min(height * BOX - np.ptp(rows) - 1, width * BOX - np.ptp(columns) - 1)
    off_centre = abs(centre_of_mass(pixels) - (height // 2, width // 2)).max()
    return pixels if -2.5 < slack < 2.5 and off_centre < 0.65 else None


def _box(height: int, width: int, framing: Framing | None) -> Array:
    return np.multiply([height, width], [framing.height, framing.width] if framing else BOX)


def _zoom(height: int, width: int) -> int:
    return max(2, round(FINE / max(height, width)))


def centre_of_mass(ink: Array) -> Array:
    sums = [ink.sum(axis=axis, dtype=np.float64) for axis in (1, 0)]
    return np.array([line @ np.arange(len(line)) / max(line.sum(), 1e-9) for line in sums])
