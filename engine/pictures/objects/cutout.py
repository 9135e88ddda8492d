"""Prepares a photographed object as Fashion-MNIST's were: cut out, light on black, and fitted."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ...nn.layer import Array
from .silhouette import Silhouette, border, find_silhouette

Stages = list[tuple[str, Array]]

WORKING_SIZE = 96
GREY = np.array([0.3, 0.59, 0.11])
CLOTH = 0.7
"""The typical tone of a garment in Fashion-MNIST, as a share of white."""
DARKEST = 50
"""No part of an object may be darker than this, or it would vanish into the black round it."""
LAID_FLAT = 0.9
"""Clothes spread on a floor or a bed are wider than a studio's, so they are narrowed by this."""
SHARPENING = 0.4


def cut_out(picture: Image.Image, shape: tuple[int, ...]) -> tuple[Array | None, Stages]:
    """The object as `shape` bytes, or None for a blank picture, and the stages on the way."""
    height, width, channels = shape
    if picture.size == (width, height) and _is_on_black(picture):
        given = np.asarray(picture.convert("L" if channels == 1 else "RGB"))
        return given.reshape(shape) if given.any() else None, [("Already prepared", given)]
    picture, found = _close_in(picture)
    if not found.mask.any():
        return None, []
    box = found.box
    stages = [("Object found", _bytes(np.where(found.mask[..., None], found.colours, 128)))]
    if channels == 1:
        tones = _greys(found)[box]
        narrowing = 1 if found.even else LAID_FLAT
        fitted = _fit(tones, height, width, narrowing)
        fitted += SHARPENING * (fitted - ndimage.gaussian_filter(fitted, 1, mode="nearest"))
        fitted *= 255 / fitted.max()
    else:
        tones = _colours(picture, found, max(height, width))
        fitted = np.dstack([_fit(tones[..., c], height, width) for c in range(channels)])
    stages += [("Cropped, on black", _bytes(tones)), (f"{width}×{height}", _bytes(fitted))]
    return stages[-1][1].reshape(shape), stages


def _is_on_black(picture: Image.Image) -> bool:
    """A prepared object may touch all four sides, but leaves some of the border black."""
    pixels = np.asarray(picture.convert("RGB"))
    rim = pixels[border(pixels.shape)].max(axis=-1)
    return bool(np.mean(rim <= 10) > max(0.15, np.mean(rim >= 245)))


def _close_in(picture: Image.Image) -> tuple[Image.Image, Silhouette]:
    """Finds the object. One that was only a few pixels across is found again from closer up."""
    found = find_silhouette(_shrink(picture, WORKING_SIZE))
    if found.mask.any() and max(picture.size) > WORKING_SIZE:
        extent = max(found.mask[found.box].shape)
        if extent < WORKING_SIZE / 2:
            closer = _crop(picture, found, margin=extent / 5 + 1)
            again = find_silhouette(_shrink(closer, WORKING_SIZE))
            if again.mask.any():
                return closer, again
    return picture, found


def _crop(picture: Image.Image, found: Silhouette, margin: float = 0) -> Image.Image:
    rows, columns = found.box
    corners = np.array([[columns.start, rows.start], [columns.stop, rows.stop]])
    shares = (corners + np.array([[-margin], [margin]])) / found.mask.shape[::-1]
    left, top, right, bottom = np.rint(shares.clip(0, 1) * picture.size).ravel().tolist()
    return picture.crop((left, top, right, bottom))


def _shrink(picture: Image.Image, longest: int) -> Array:
    scale = min(1, longest / max(picture.size))
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    return np.asarray(picture.resize(size, reducing_gap=2).convert("RGB"), float)


def _greys(found: Silhouette) -> Array:
    """The object light on black, whether it was darker or lighter than its background."""
    mask = found.mask
    if found.even:  # as in a negated studio photo; hue counts a little, or yellow would vanish
        difference = found.colours - found.backdrop
        tones = 0.7 * abs(difference @ GREY) + 0.3 * abs(difference).max(axis=-1)
        tones /= np.percentile(tones[mask], 95)
        return np.asarray(235 * np.where(found.hollow, CLOTH, tones * mask))
    tones = found.colours @ GREY
    if np.median(tones[mask]) < np.median(tones[border(mask.shape)]):
        tones = 255 - tones
    folds = (tones - np.median(tones[mask])) / max(np.percentile(tones[mask], 95), 120)
    return np.asarray(np.maximum(235 * (CLOTH + folds), DARKEST) * mask)


def _colours(picture: Image.Image, found: Silhouette, longest: int) -> Array:
    """The cropped object in its own colours, with the detail that `longest` pixels can show."""
    colours = _shrink(_crop(picture, found), max(longest, WORKING_SIZE))
    colours += (DARKEST - colours.max(axis=-1, keepdims=True)).clip(0)
    cover = _resize(found.mask[found.box], *colours.shape[:2]).clip(0, 1)
    return np.asarray(colours * cover[..., None])


def _fit(tones: Array, height: int, width: int, narrowing: float = 1) -> Array:
    """As large as fits, in the middle."""
    size = np.array(tones.shape) * (1, narrowing)
    rows, columns = np.rint(size * min((height, width) / size)).clip(1).astype(int).tolist()
    top, left = (height - rows) // 2, (width - columns + 1) // 2
    fitted = np.zeros((height, width))
    fitted[top : top + rows, left : left + columns] = _resize(tones, rows, columns)
    return fitted


def _resize(tones: Array, rows: int, columns: int) -> Array:
    picture = Image.fromarray(tones.astype(np.float32))
    return np.asarray(picture.resize((columns, rows), Image.Resampling.LANCZOS))


def _bytes(tones: Array) -> Array:
    return np.asarray(np.rint(tones).clip(0, 255), np.uint8)
