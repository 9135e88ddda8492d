"""Picture files, prepared as Predict would prepare them."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from math import prod

import numpy as np
from PIL import Image

from ...errors import GlassnetError
from ...nn.layer import Array
from ...pictures import PHOTO_SHAPE, Preparation
from ...pictures.open import LONGEST, MOST_BYTES, SUFFIXES, open_picture
from ...pictures.prepare import PictureShape, prepare
from ...system.machine import usable_cores
from ..forms import SMALLEST_PHOTO, light_on_black, look_photographed, look_written
from ..names import natural, tidy
from . import limits
from .collector import Collector
from .entries import Entry
from .labels import Labelled

USUAL_SIDE, SMALL_SIDE = 28, 64
SAMPLE, AT_ONCE = 24, 64


def claims(entry: Entry) -> bool:
    return entry.suffix in SUFFIXES


def read_pictures(pictures: list[Labelled], collector: Collector) -> None:
    if any("\ufffd" in picture.label for picture in pictures):
        raise GlassnetError(
            f"The classes' names are not {collector.options.encoding.upper()} text. Choose their "
            "encoding (--encoding): cp932 for a zip from Japanese Windows, cp850 for Western."
        )
    if not pictures:
        return
    counts = Counter(picture.label for picture in pictures)
    limits.check(len(counts), limits.MOST_CLASSES, "classes")
    pictures = sorted(pictures, key=lambda picture: natural(tidy(picture.entry.name)))
    entries = [picture.entry for picture in pictures]
    how, shape = _plan(entries[:: -(-len(entries) // SAMPLE)], collector)
    limits.check_room(len(entries), prod(shape))
    blanks = []
    with ThreadPoolExecutor(usable_cores()) as threads:
        for start in range(0, len(entries), AT_ONCE):
            some = slice(start, start + AT_ONCE)
            results = threads.map(partial(_pixels, how=how, shape=shape), entries[some])
            for picture, result in zip(pictures[some], results, strict=True):
                if result is None:
                    blanks.append(picture)
                elif isinstance(result, str):
                    collector.skipped.append((picture.entry.name, result))
                else:
                    collector.add(result[None], [picture.label], [picture.part])
            collector.progress(min(some.stop / len(entries), 1))
    blank_counts = Counter(picture.label for picture in blanks)
    for entry, label, part in blanks:
        if 2 * blank_counts[label] > counts[label]:  # being blank is what this class is
            collector.add(np.zeros((1, *shape), np.uint8), [label], [part])
        else:
            collector.skipped.append((entry.name, "The picture looks blank."))
    collector.notes += [
        f'The class "{label}" is left out: none of its pictures could be read.'
        for label in counts
        if label not in collector.names
    ]


def _plan(sample: list[Entry], collector: Collector) -> tuple[Preparation, PictureShape]:
    """Small pictures of one size keep it; those also on black are treated as rows of pixels.

    Photos stay in colour, at the size that the pretrained network knows.
    """
    options, pictures = collector.options, []
    for entry in sample:
        with suppress(GlassnetError):
            pictures.append(_open(entry, 6 * SMALL_SIDE))
    sizes = {picture.size[::-1] for picture in pictures}
    small = len(sizes) == 1 and all(limits.SMALLEST_SIDE <= s <= SMALL_SIDE for s in min(sizes))
    shape = options.shape((*(min(sizes) if small else (USUAL_SIDE, USUAL_SIDE)), 1))
    if small and light_on_black(np.stack([np.asarray(p.convert("RGB")) for p in pictures])):
        return "none", shape
    written = not (options.colour or options.preparation) and look_written(pictures)
    collector.preparation = options.preparation or ("handwriting" if written else "none")
    large = (options.size or SMALLEST_PHOTO) >= SMALLEST_PHOTO
    if collector.preparation == "none" and large and look_photographed(pictures):
        shape = options.shape(PHOTO_SHAPE)
    return collector.preparation, shape


def _open(entry: Entry, longest: int = LONGEST) -> Image.Image:
    with entry.open() as file:
        return open_picture(file.read(min(entry.size, MOST_BYTES) + 1), longest)


def _pixels(entry: Entry, how: Preparation, shape: PictureShape) -> Array | str | None:
    """The image, None if it is blank, or the reason for skipping it."""
    try:
        return prepare(_open(entry), how, shape).pixels
    except GlassnetError as error:
        return str(error)
