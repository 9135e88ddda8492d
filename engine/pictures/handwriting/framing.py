"""Measuring how writing sits in a dataset's images, so that a drawing can be framed alike.

Images are (n, height, width, channels) bytes, light on black.
"""

import numpy as np
from PIL import Image

from ...nn.layer import Array
from .. import Framing
from .glyph import BOX, FINE, THICKEST, THINNEST, centre_of_mass
from .marks import Mark

SAMPLE = 300


def looks_like_strokes(images: Array) -> bool:
    """Whether most are written, not solid: a line across writing meets paper between strokes."""
    sample = _sample(images)
    if not len(sample):
        return False
    ink = sample > sample.max(axis=(1, 2), keepdims=True) / 4
    between = np.zeros_like(ink)
    for axis in (1, 2):
        before = ink.cumsum(axis)
        between |= (before > 0) & (before - ink < ink.sum(axis, keepdims=True))
    solid = np.median(ink.sum(axis=(1, 2)) / between.sum(axis=(1, 2)))
    return bool(solid < 0.83 + 0.8 / max(min(ink.shape[1:]), 5))  # coarse pixels close the gaps


def measure_framing(images: Array) -> Framing | None:
    """None if they are framed as MNIST's are."""
    sample = _sample(images)
    if not len(sample):
        return None
    heights, widths, pens, slants, masses, boxes = np.transpose(
        [_measure(image) for image in sample]
    )
    by_mass = masses.std() < boxes.std()
    # Most writing is as tall as its box, but only the widest is as wide.
    height, width, pen = np.quantile(heights, 0.7), np.quantile(widths, 0.95), np.median(pens)
    if by_mass and abs(height - BOX) < 0.05 and 0.9 * THINNEST < 28 * pen < 1.1 * THICKEST:
        return None
    height, width, pen = np.round([height, width, pen], 3).clip(0.001, 1).tolist()
    return Framing(
        height=height,
        width=width,
        pen=pen,
        slant=round(float(np.median(abs(slants))), 3),
        squeeze=bool(np.quantile(heights, 0.02) > 0.9 * height),
        centre="mass" if by_mass else "box",
    )


def _sample(images: Array) -> Array:
    """Some that are not blank, in grey."""
    sample = images[:: len(images) // SAMPLE + 1].max(axis=3)
    return np.asarray(sample[sample.any(axis=(1, 2))])


def _measure(image: Array) -> tuple[float, ...]:
    """The ink's height, width, pen and slant, then the middle columns of its mass and its box."""
    zoom = -(-FINE // max(image.shape))
    size = (zoom * image.shape[1], zoom * image.shape[0])
    fine = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
    ink = fine > fine.max() / 2
    mark, points = Mark(0, 0, ink), np.argwhere(ink)
    first, last = points.min(axis=0), points.max(axis=0)
    return (
        *(last + 1 - first) / ink.shape,
        mark.pen / min(size),
        mark.slant,
        centre_of_mass(fine)[1],
        (first[1] + last[1]) / 2,
    )
