"""Measuring how writing sits in a dataset's images, so that a drawing can be framed alike."""

import numpy as np
from PIL import Image

from ...nn.layer import Array
from .. import Framing
from .glyph import BOX, FINE, THICKEST, THINNEST, centre_of_mass
from .marks import Mark

SAMPLE = 300


def measure_framing(images: Array) -> Framing | None:
    """From (n, height, width, channels) bytes, light on black. None if they are like MNIST's."""
    sample = images[:: -(-len(images) // SAMPLE)].max(axis=3)
    measures = [_measure(image) for image in sample if image.max() > 0]
    if not measures:
        return None
    heights, widths, pens, *offsets = np.transpose(measures)
    by_mass, by_box = np.std(offsets[:2], axis=1).sum(), np.std(offsets[2:], axis=1).sum()
    # Most writing is as tall as its box, but only the widest is as wide.
    height, width = np.quantile(heights, 0.6), np.quantile(widths, 0.97)
    pen = np.median(pens)
    if abs(height - BOX) < 0.05 and 0.9 * THINNEST < 28 * pen < 1.1 * THICKEST and by_mass < by_box:
        return None
    height, width, pen = np.round([height, width, pen], 3).clip(0.001, 1).tolist()
    return Framing(
        height=height, width=width, pen=pen, centre="mass" if by_mass < by_box else "box"
    )


def _measure(image: Array) -> tuple[float, ...]:
    """The ink's height, width and pen, then where its mass and its box are centred. All shares."""
    zoom = -(-FINE // max(image.shape))
    size = (zoom * image.shape[1], zoom * image.shape[0])
    fine = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
    ink = fine > fine.max() / 2
    rows, columns = np.nonzero(ink)
    first, last = np.array([rows.min(), columns.min()]), np.array([rows.max(), columns.max()])
    return (
        *(last + 1 - first) / ink.shape,
        Mark(0, 0, ink).pen / min(size),
        *centre_of_mass(fine) / ink.shape,
        *(first + last) / 2 / ink.shape,
    )
