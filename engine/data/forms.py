"""Telling from a dataset's pictures how new ones should be prepared to look like them."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from ..nn.layer import Array
from ..pictures import Framing, Preparation
from ..pictures.prepare import PictureShape, prepare
from .dataset import DatasetInfo

SAMPLE = 500
SMALLEST_PHOTO = 96
"""With shorter sides than this, a pretrained network has too little to look at."""


def holds_photos(info: DatasetInfo) -> bool:
    large = info.has_images and min(info.shape[:2]) >= SMALLEST_PHOTO
    return large and info.preparation == "none"


def look_photographed(pictures: Sequence[Image.Image]) -> bool:
    """Whether most are large, and have the many tones that drawings lack."""
    large = (picture for picture in pictures if min(picture.size) >= SMALLEST_PHOTO)
    return 2 * sum(map(_has_many_tones, large)) > len(pictures)


def light_on_black(images: Array) -> bool:
    """Whether they have the black ground that handwriting and object preparation give."""
    corners = _sample(images)[:, [0, 0, -1, -1], [0, -1, 0, -1]].max(axis=-1)
    return bool((corners < 16).mean() > 0.4)


def matching_preparation(images: Array) -> Preparation:
    """For pictures that are stored as they came: the preparation that imitates them best."""
    from ..pictures.handwriting.framing import looks_like_strokes  # SciPy is slow to import

    if images.shape[3] == 3 or not light_on_black(images):
        return "none"
    ink = _sample(images)[..., 0] > 40
    spans = np.maximum(ink.any(axis=1).mean(axis=1), ink.any(axis=2).mean(axis=1))
    fills_frame, solid = np.median(spans) > 0.9, ink.mean() > 0.28
    return "object" if fills_frame and solid and not looks_like_strokes(images) else "handwriting"


def look_written(pictures: Sequence[Image.Image]) -> bool:
    """Whether most are thin marks on plain paper, dark on light or light on dark."""
    marked = [picture for picture in pictures if np.ptp(np.asarray(picture.convert("L"))) > 20]
    return 2 * sum(map(_looks_written, marked)) > len(marked)


def blank_class(images: Array, labels: Array) -> int | None:
    """The class whose images are mostly of one flat tone, such as a sudoku's empty cells."""
    rows = images.reshape(len(images), -1)
    shares = np.bincount(labels, rows.min(axis=1) == rows.max(axis=1)) / np.bincount(labels)
    return int(shares.argmax()) if shares.max() > 0.5 else None


def needs_preparing(images: Array, how: Preparation) -> bool:
    return how != "none" and not light_on_black(images)


def conform(
    images: Array,
    how: Preparation,
    shape: PictureShape,
    progress: Callable[[float], object] = lambda done: None,
    framing: Framing | None = None,
) -> Array:
    """Rows of pixels in the given shape, left alone if they are already in `how`'s form."""
    how = how if needs_preparing(images, how) else "none"
    if how == "none" and images.shape[1:] == shape:
        return images
    conformed = np.zeros((len(images), *shape), np.uint8)
    for row, image in enumerate(images):
        picture = Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)
        if (pixels := prepare(picture, how, shape, framing).pixels) is not None:
            conformed[row] = pixels
        if row % 200 == 0:
            progress(row / len(images))
    return conformed


def _sample(images: Array) -> Array:
    return images[:: -(-len(images) // SAMPLE)]


def _has_many_tones(picture: Image.Image) -> bool:
    counts = np.sort(picture.convert("L").histogram())
    return bool(counts[-8:].sum() < 0.9 * counts.sum())


def _looks_written(picture: Image.Image) -> bool:
    grey = ImageOps.fit(picture.convert("L"), (64, 64))
    if np.asarray(grey).mean() > np.median(np.asarray(grey)):
        grey = ImageOps.invert(grey)
    # Widening the light parts and narrowing them again wipes out thin dark marks, and no others.
    wiped = grey.filter(ImageFilter.MaxFilter(15)).filter(ImageFilter.MinFilter(15))
    paper = np.asarray(wiped, float)
    ink = paper - np.asarray(grey)
    strongest, unevenness = ink.max(), np.ptp(np.quantile(paper, [0.05, 0.95]))
    return bool(
        strongest > 20 and (ink < strongest / 5).mean() > 0.6 and unevenness < strongest / 2
    )
