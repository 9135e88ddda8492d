"""What a model makes of a person's own picture."""

from dataclasses import dataclass
from functools import cache
from math import ceil, prod

import numpy as np
from PIL import Image

from ..errors import GlassnetError
from ..nn.layer import Array
from ..pictures.handwriting.marks import Mark
from ..pictures.open import Source, open_picture
from ..pictures.prepare import Prepared, prepare, prepare_mark
from ..training.model import Model

SURE = 0.7
SURE_OF_A_DIGIT = 0.85
"""Digits are nearly always plain to see, so on MNIST a little doubt already means something."""
Box = tuple[int, int, int, int]


class NothingDrawnError(GlassnetError):
    def __init__(self, message: str = "Nothing drawn: the picture looks blank.") -> None:
        super().__init__(message)


@dataclass(frozen=True, eq=False)
class Answer:
    label: str
    """The name of the likeliest class, even when the model is not sure."""
    index: int
    sure: bool
    confidence: float
    probabilities: dict[str, float]
    prepared: Prepared
    reason: str = ""
    """Why it is not sure, as a sentence, if there is more to say than its confidence."""

    @property
    def pixels(self) -> Array:
        """The picture as the network saw it."""
        assert self.prepared.pixels is not None
        return self.prepared.pixels


@dataclass(frozen=True, eq=False)
class Number:
    text: str
    sure: bool
    confidence: float
    """That every digit is right."""
    picture: Image.Image
    digits: list[tuple[Box, Answer]]
    """From left to right, each with its (left, top, right, bottom) in `picture`."""
    reason: str = ""
    """Why it is not sure, as a sentence."""


def classify(model: Model, source: Source, *, pad: bool = False) -> Answer:
    """Reads one picture: a path, bytes, an open file or a Pillow image. `pad`: as in `prepare`."""
    info = model.info
    return _answer(model, prepare(open_picture(source), info.preparation, info.shape, pad=pad))


def read_number(model: Model, source: Source, *, pad: bool = False) -> Number:
    """Reads a row of handwritten digits."""
    from ..pictures.handwriting.digits import find_digits
    from ..pictures.handwriting.ink import MOST_PIXELS, read_pad, read_page

    if model.info.preparation != "handwriting":
        raise GlassnetError(
            f'Reading a number needs a run trained on handwriting, not on "{model.info.name}".'
        )
    picture = open_picture(source)
    page = read_pad(picture) if pad else read_page(picture, 3 * MOST_PIXELS)
    scale = np.tile(np.divide(picture.size, page.dark.shape[::-1]), 2)

    @cache
    def read(mark: Mark) -> tuple[Box, Answer]:
        left, top, right, bottom = (scale * mark.box).tolist()
        box = (
            int(left),
            int(top),
            min(ceil(right), picture.width),
            min(ceil(bottom), picture.height),
        )
        original = [("Original", np.asarray(picture.crop(box)))]
        return box, _answer(model, prepare_mark(mark, model.info.shape, original))

    row = find_digits(page, lambda mark: read(mark)[1].confidence)
    if not row.digits:
        raise NothingDrawnError
    digits = [read(mark) for mark in row.digits]
    answers = [answer for _, answer in digits]
    text, sure = "".join(a.label for a in answers), row.clear and all(a.sure for a in answers)
    return Number(text, sure, prod(a.confidence for a in answers), picture, digits)


def is_sure(model: Model, confidence: float) -> bool:
    return confidence >= (SURE_OF_A_DIGIT if model.info.digits else SURE)


def _answer(model: Model, prepared: Prepared) -> Answer:
    if prepared.pixels is None:
        raise NothingDrawnError
    shares = model.probabilities(prepared.pixels[None])[0].tolist()
    best = int(np.argmax(shares))
    sure = is_sure(model, shares[best])
    probabilities = dict(zip(model.classes, shares, strict=True))
    return Answer(model.classes[best], best, sure, shares[best], probabilities, prepared)
