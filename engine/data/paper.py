"""Telling ink from paper, whatever their colours and however the page is lit."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from ..nn.layer import Array


def darkness(picture: Image.Image) -> tuple[Array, bool]:
    """How far each pixel is from its paper, 0..1, and whether that paper is one plain colour."""
    edge = rim(np.asarray(picture)).reshape(-1, len(picture.getbands())).astype(np.int16)
    colour = np.median(edge, axis=0)
    glance = np.atleast_3d(picture.reduce(-(-max(picture.size) // 128))).astype(np.float32)
    if _share_near(edge, colour) > 0.95 and _share_near(glance, colour) > 0.25:
        grey = np.asarray(_grey(picture, _main_direction(glance - colour)), np.float32)
        return abs(grey - np.median(rim(grey))) / 255, True
    unusual = glance - _local_median(glance)
    direction = _main_direction(unusual)
    if _ink_is_light(glance @ direction, unusual @ direction):
        direction = -direction
    grey = np.asarray(_grey(picture, direction).filter(ImageFilter.BoxBlur(0.4)))
    return _even_out(grey, shaded=direction.sum() > 0), False


def rim(pixels: Array) -> Array:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def spread(values: Array, radius: int, pick: Callable[..., Array] = np.maximum) -> Array:
    """The largest value within `radius` of each pixel. Doubling steps beat SciPy's filter."""
    for _ in range(2):
        done = 0
        while done < radius:
            step, before = min(radius - done, done + 1), values
            values = before.copy(order="K")
            pick(values[step:], before[:-step], out=values[step:])
            pick(values[:-step], before[step:], out=values[:-step])
            done += step
        values = values.T
    return values


def _close(grey: Array, radius: int) -> Array:
    """The page without any dark mark narrower than twice `radius`. Shadows keep their edges."""
    return spread(spread(grey, radius), radius, np.minimum)


def _share_near(pixels: Array, colour: Array) -> float:
    return float(
        np.mean(abs(pixels - colour.astype(np.float32)) @ np.ones(len(colour)) <= 3 * len(colour))
    )


def _local_median(glance: Array) -> Array:
    """A first guess at the paper: the usual colour round each place."""
    step = -(-max(glance.shape[:2]) // 16)
    coarse = ndimage.median_filter(glance[::step, ::step], (7, 7, 1), mode="mirror")
    return np.asarray(coarse.repeat(step, 0).repeat(step, 1)[: len(glance), : glance.shape[1]])


def _main_direction(differences: Array) -> Array:
    """The mix of red, green and blue in which the marks stand out most, pointing towards white."""
    rows = differences.reshape(-1, differences.shape[2])
    direction = np.linalg.eigh(rows.T @ rows + 1)[1][:, -1]
    return np.asarray(
        direction / abs(direction).sum() * np.copysign(1, direction.sum()), np.float32
    )


def _grey(picture: Image.Image, direction: Array) -> Image.Image:
    offset = -255 * float(direction[direction < 0].sum())
    if picture.mode == "L":
        return picture if direction[0] > 0 else picture.point(range(255, -1, -1))
    return picture.convert("L", (*direction.tolist(), offset))


def _ink_is_light(grey: Array, unusual: Array) -> bool:
    """Ink is both narrow and unlike its surroundings. Dark ink is the likelier."""
    radius = max(grey.shape) // 5 + 1
    dark, light = (
        (np.minimum(_close(sign * grey, radius) - sign * grey, -sign * unusual).clip(0) ** 3).sum()
        for sign in (1, -1)
    )
    return bool(light > 2 * dark)


def _even_out(grey: Array, shaded: bool) -> Array:
    """Each pixel against the paper beside it. Shade dims ink and paper alike, so it divides out."""
    radius = max(grey.shape) // 14 + 1
    paper, wide = _close(grey, radius), _close(grey, 3 * radius)
    broad, fine = wide - paper, paper - grey
    if broad.max() > 0.75 * (wide - grey).max():
        # A marker pen, or a band of shadow? A marker's only fine marks are its own corners.
        beside = spread(broad > broad.max() // 2, radius)
        if beside[fine >= fine.max() // 2].mean() > 0.7:
            paper = wide
    dark = (paper - grey).astype(np.float32)
    dark /= (paper + np.float32(40)) * (255 / 295) if shaded else 255
    return np.asarray((dark - np.median(dark[::3, ::3])).clip(0))
