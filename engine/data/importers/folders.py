"""A folder of pictures for each class, with or without train, validation and test levels."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...errors import GlassnetError
from ...nn.layer import Array
from ...pictures import Preparation
from ...pictures.open import LONGEST, MOST_BYTES, SUFFIXES, open_picture
from ...pictures.prepare import PictureShape, prepare
from ...system.machine import usable_cores
from ..forms import light_on_black, look_written
from ..names import natural, tidy
from . import limits
from .collector import Haul
from .sources import Entry, named_part

USUAL_SIDE, SMALL_SIDE = 28, 64
SAMPLE, AT_ONCE = 24, 64


class Place(NamedTuple):
    label: str
    part: int | None
    inner: bool
    """Whether this is a folder within its class's folder."""


def claims(entry: Entry) -> bool:
    return entry.suffix in SUFFIXES


def has_classes(entries: list[Entry]) -> bool:
    return len({place.label for place in _places(entries).values()}) > 1


def read(entries: list[Entry], haul: Haul) -> None:
    places = _places(entries)
    if not has_classes(entries):
        raise GlassnetError(
            "The pictures need a folder for each class, and two classes at least: "
            "cats/1.jpg, dogs/1.jpg and so on."
        )
    if any("\ufffd" in place.label for place in places.values()):
        raise GlassnetError(
            f"The folders' names are not {haul.options.encoding.upper()} text. Choose their "
            "encoding (--encoding): cp932 for a zip from Japanese Windows, cp850 for Western."
        )
    if any(place.inner for place in places.values()):
        haul.notes.append("Folders inside a class's folder were counted as that class.")
    haul.skipped += [(e.name, "Not in a class's folder.") for e in entries if _at(e) not in places]
    filed = [entry for entry in entries if _at(entry) in places]
    filed.sort(key=lambda entry: natural(tidy(entry.name)))
    how, shape = _plan(filed[:: -(-len(filed) // SAMPLE)], haul)
    limits.check_room(len(filed), prod(shape))
    with ThreadPoolExecutor(usable_cores()) as threads:
        for start in range(0, len(filed), AT_ONCE):
            some = filed[start : start + AT_ONCE]
            results = threads.map(partial(_pixels, how=how, shape=shape), some)
            for entry, result in zip(some, results, strict=True):
                if isinstance(result, str):
                    haul.skipped.append((entry.name, result))
                else:
                    haul.add(result[None], [places[_at(entry)].label], places[_at(entry)].part)
            haul.progress((start + len(some)) / len(filed))


def _at(entry: Entry) -> str:
    return entry.name.rpartition("/")[0]


def _places(entries: list[Entry]) -> dict[str, Place]:
    """Goes down past wrapping folders and parts, to the first level that has several names."""
    below = {folder: folder.split("/") for folder in set(map(_at, entries)) if folder}
    parts: dict[str, int | None] = dict.fromkeys(below)
    while below:
        here = {steps[0]: named_part(steps[0]) for steps in below.values()}
        # A class may be called "train" too, but then it has no classes inside it.
        nested = any(here[steps[0]] is not None and steps[1:] for steps in below.values())
        if nested and (None not in here.values() or len(set(here.values())) > 2):
            below = {folder: s for folder, s in below.items() if here[s[0]] is not None}
            parts |= {folder: here[steps[0]] for folder, steps in below.items()}
        elif len(here) > 1:
            break
        below = {folder: steps[1:] for folder, steps in below.items() if steps[1:]}
    places = {}
    for folder, (label, *inner) in below.items():
        own = named_part("/".join(inner))
        places[folder] = Place(label, parts[folder] or own, bool(inner) and own is None)
    return places


def _plan(sample: list[Entry], haul: Haul) -> tuple[Preparation, PictureShape]:
    """Small pictures of one size keep it; those also on black are treated as rows of pixels."""
    options, pictures = haul.options, []
    for entry in sample:
        with suppress(GlassnetError):
            pictures.append(_open(entry, 4 * SMALL_SIDE))
    sizes = {picture.size[::-1] for picture in pictures}
    small = len(sizes) == 1 and all(limits.SMALLEST_SIDE <= s <= SMALL_SIDE for s in min(sizes))
    shape = options.shape((*(min(sizes) if small else (USUAL_SIDE, USUAL_SIDE)), 1))
    if small and light_on_black(np.stack([np.asarray(p.convert("RGB")) for p in pictures])):
        return "none", shape
    written = not options.colour and look_written(pictures)
    haul.preparation = options.preparation or ("handwriting" if written else "none")
    return haul.preparation, shape


def _open(entry: Entry, longest: int = LONGEST) -> Image.Image:
    with entry.open() as file:
        return open_picture(file.read(min(entry.size, MOST_BYTES) + 1), longest)


def _pixels(entry: Entry, how: Preparation, shape: PictureShape) -> Array | str:
    """The picture as Predict would prepare it, or the reason for skipping it."""
    try:
        pixels = prepare(_open(entry), how, shape).pixels
    except GlassnetError as error:
        return str(error)
    return "The picture looks blank." if pixels is None else pixels
