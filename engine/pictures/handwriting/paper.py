"""Telling ink from paper, whatever their colours and however the page is lit."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from ...nn.layer import Array


def darkness(picture: Image.Image) -> tuple[Array, bool]:
    """How far each pixel is from its paper, 0..1, and whether that paper is one plain colour."""
    pixels = np.atleast_3d(np.asarray(picture))
    step = -(-max(picture.size) // 128)
    colour = np.median(rim(pixels), axis=0).astype(np.float32)
    glance = np.atleast_3d(np.asarray(picture.reduce(step), np.float32))
    if _is_plain(pixels[::step, ::step] - colour, rim(pixels) - colour):
        grey = np.asarray(_grey(picture, _main_direction(glance - colour)), np.float32)
        return abs(grey - np.median(rim(grey))) / 255, True
    direction = _main_direction(glance - _local_median(glance))
    smooth = _grey(picture, direction).filter(ImageFilter.BoxBlur(0.4))
    light, radius = _find_pen(smooth)
    shaded = not light and bool(direction.min() > -0.05)
    return _even_out(~np.asarray(smooth) if light else np.asarray(smooth), radius, shaded), False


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


def _is_plain(inside: Array, edge: Array) -> bool:
    """No shadow comes in from the edge, or there are just two colours. Both less the paper's."""
    inside, edge = (abs(part) @ np.ones(part.shape[-1]) / part.shape[-1] for part in (inside, edge))
    marked = inside > 3
    tones, clear = inside[marked], np.mean(edge <= 3)
    if not len(tones):
        return bool(clear > 0.5)
    two_colours = np.mean(edge < 1) > 0.5 and np.median(tones) > 0.9 * tones.max()
    filled = len(tones) / (marked.any(axis=0).sum() * marked.any(axis=1).sum())
    if marked.mean() > 0.15 and filled > 0.85 and not (two_colours and filled > 0.99):
        return False  # a sheet of paper, or a photo with a margin
    return bool((clear > 0.95 and marked.mean() < 0.55) or two_colours)


def _local_median(glance: Array) -> Array:
    """A first guess at the paper: the usual colour round each place."""
    step = -(-max(glance.shape[:2]) // 16)
    coarse = ndimage.median_filter(glance[::step, ::step], (7, 7, 1), mode="mirror")
    return np.asarray(coarse.repeat(step, 0).repeat(step, 1)[: len(glance), : glance.shape[1]])


def _main_direction(differences: Array) -> Array:
    """The mix of red, green and blue in which the marks stand out most, pointing towards white."""
    rows = differences.reshape(-1, differences.shape[2])
    direction = np.linalg.eigh(rows.T @ rows + 1)[1][:, -1]
    direction *= np.copysign(1, direction.sum()) / abs(direction).sum()
    return np.asarray(direction, np.float32)


def _grey(picture: Image.Image, direction: Array) -> Image.Image:
    offset = -255 * float(direction[direction < 0].sum())
    return picture if picture.mode == "L" else picture.convert("L", (*direction.tolist(), offset))


def _find_pen(picture: Image.Image) -> tuple[bool, int]:
    """Whether the ink is lighter than the paper, and a radius that covers its strokes.

    The picture is halved again and again. At the right size, strokes are long, narrow and strong.
    The corner of a shadow is short at every size, and rules and bands run off the picture.
    """
    scores: dict[tuple[bool, int], float] = {}
    longest, zoom = max(picture.size), 1
    while zoom == 1 or (max(picture.size) >= 12 and min(picture.size) >= 4):
        grey = np.asarray(picture)
        step = -(-max(grey.shape) // 64)
        sample = np.asarray(picture.reduce(step))[..., None]
        usual = _local_median(sample)[..., 0].repeat(step, 0).repeat(step, 1)
        usual = usual[: len(grey), : grey.shape[1]]
        for light, tones, paper in ((False, grey, usual), (True, ~grey, ~usual)):
            # The paper between two strokes is narrow too, but it is no darker than usual.
            narrow = np.maximum(np.minimum(_close(tones, 2), paper), tones) - tones
            scores[light, zoom] = _strength(narrow) * zoom**0.5 * (0.3 if light else 1)
        picture, zoom = picture.reduce(2), 2 * zoom
    light, zoom = max(scores, key=scores.__getitem__)
    return light, max(5 * zoom, longest // 40, 9)


def _strength(narrow: Array) -> float:
    """That of the best connected piece. Short pieces, and those at an edge, count for less."""
    strong = narrow > max(narrow.max() // 4, 4 * int(np.median(narrow[::3, ::3])))
    pieces = ndimage.label(strong, np.ones((3, 3)))[0]
    owners = pieces[strong]
    totals = np.bincount(owners, narrow[strong].astype(float) ** 3, minlength=1)
    totals = totals * (np.bincount(owners, minlength=1) / 25).clip(0, 1)
    totals[rim(pieces)] *= 0.1
    return float(totals.max())


def _even_out(grey: Array, radius: int, shaded: bool) -> Array:
    """Each pixel against the paper beside it. Shade dims ink and paper alike, so it divides out."""
    paper = _close(grey, radius)
    dark = (paper - grey).astype(np.float32)
    dark /= (paper + np.float32(40)) * (255 / 295) if shaded else 255
    return np.asarray((dark - np.median(dark[::3, ::3])).clip(0))
