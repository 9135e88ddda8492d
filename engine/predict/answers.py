"""What a model makes of a person's own picture."""

import re
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, prod
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..data.dataset import DatasetInfo
from ..errors import GlassnetError
from ..nn.layer import Array
from ..pictures.open import Source, open_picture
from ..pictures.prepare import Prepared, prepare, prepare_mark
from ..training.model import Model

if TYPE_CHECKING:
    from ..pictures.handwriting.digits import Row
    from ..pictures.handwriting.ink import Page
    from ..pictures.handwriting.marks import Mark

SURE = 0.7
SURE_OF_A_DIGIT = 0.85
"""Digits are nearly always plain to see, so a little doubt already means something."""
SURE_OF_A_NUMBER = 0.95
"""Any one digit can make a number wrong, so it takes more."""
LONGEST_DIGIT = 4.3
"""The length of its strokes, over its size. An 8 has about 3."""
WELL_FORMED = re.compile(r"-?(0*([.,]0+)?|0{1,3}(,000)+(\.0+)?|0{1,3}(\.000)+(,0+)?)")
"""With every digit written as 0: one decimal mark at most, and any others between thousands."""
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
    if not info.has_images:
        raise GlassnetError(f'A run on "{info.name}" reads rows of a table, not pictures.')
    prepared = prepare(open_picture(source), info.preparation, info.shape, info.framing, pad=pad)
    answer = _answer(model, prepared)
    if prepared.found and (reason := _doubt(model, answer, *prepared.found)):
        return replace(answer, sure=False, reason=reason)
    return answer


def read_number(model: Model, source: Source, *, pad: bool = False) -> Number:
    """Reads a row of handwritten digits, with its minus sign, points and commas."""
    from ..pictures.handwriting.ink import MOST_PIXELS, read_pad, read_page

    if model.info.preparation != "handwriting":
        raise GlassnetError(
            f'Reading a number needs a run trained on handwriting, not on "{model.info.name}".'
        )
    picture = open_picture(source)
    page = read_pad(picture) if pad else read_page(picture, 3 * MOST_PIXELS)
    row, answers = _read_row(model, page)
    if not answers:
        raise NothingDrawnError
    scale = np.tile(np.divide(picture.size, page.dark.shape[::-1]), 2)
    digits = []
    for mark, answer in zip(row.digits, answers, strict=True):
        left, top, right, bottom = np.minimum(scale * mark.box, 2 * picture.size).tolist()
        box = int(left), int(top), ceil(right), ceil(bottom)
        stages = [("Original", np.asarray(picture.crop(box))), *answer.prepared.stages]
        digits.append((box, replace(answer, prepared=replace(answer.prepared, stages=stages))))
    text, confidence = row.text([a.label for a in answers]), prod(a.confidence for a in answers)
    reason = row.doubt
    if not reason and row.signs and not WELL_FORMED.fullmatch(row.text(["0"] * len(answers))):
        reason = "Its points, commas and signs do not make a number."
    if not reason and confidence < SURE_OF_A_NUMBER:
        place = int(np.argmin([answer.confidence for answer in answers]))
        reason = f"Digit {place + 1}, read as {answers[place].label}, is hard to make out."
    return Number(text, not reason, confidence, picture, digits, reason)


def reads_digits(info: DatasetInfo) -> bool:
    """Whether its classes are written digits, which can stand in a row as a number."""
    return info.preparation == "handwriting" and all(
        len(name) == 1 and name.isdecimal() for name in info.classes
    )


def is_sure(model: Model, confidence: float) -> bool:
    return confidence >= (SURE_OF_A_DIGIT if reads_digits(model.info) else SURE)


def _doubt(model: Model, whole: Answer, page: "Page", taken: "Mark") -> str:
    """Why the ink may not be the one character that it was read as, or nothing."""
    from ..pictures.handwriting.digits import LEFT_OUT, MOST_DIGITS
    from ..pictures.handwriting.ink import leaves_out

    # Cutting a lone mark is slow, and only needed where it might pass for one sure digit.
    might_touch = whole.sure and taken.width > taken.height
    if reads_digits(model.info) and 1 - might_touch < len(page.marks) <= MOST_DIGITS:
        row, answers = _read_row(model, page)
        text = row.text([answer.label for answer in answers])
        signed = page.plain and any(not sign.doubt for sign in row.signs)
        digits = [
            mark
            for mark, answer in zip(row.digits, answers, strict=True)
            if answer.confidence > 0.5 and (page.pad or mark.height > 0.5 * taken.height)
        ]
        if signed or len(digits) > 1:
            return f"This looks like the number {text}, not one digit."
        if len(answers) == 1 and answers[0].sure and answers[0].label != whole.label:
            return f"Without a stray mark beside it, this looks like {answers[0].label}."
    if model.info.digits and taken.length > LONGEST_DIGIT * taken.size:
        return "This has too many strokes for one digit."
    return LEFT_OUT if leaves_out(page, taken) else ""


def _read_row(model: Model, page: "Page") -> tuple["Row", list[Answer]]:
    from ..pictures.handwriting.digits import find_digits

    @cache
    def read(mark: "Mark") -> Answer:
        return _answer(model, prepare_mark(mark, model.info.shape, model.info.framing, []))

    row = find_digits(page, lambda mark: read(mark).confidence)
    return row, [read(mark) for mark in row.digits]


def _answer(model: Model, prepared: Prepared) -> Answer:
    pixels = prepared.pixels
    if pixels is None:
        if model.info.blank_class is None:
            raise NothingDrawnError
        pixels = np.zeros(model.info.shape, np.uint8)
        prepared = replace(prepared, pixels=pixels)
    shares = model.probabilities(pixels[None])[0].tolist()
    best = int(np.argmax(shares))
    sure = is_sure(model, shares[best])
    probabilities = dict(zip(model.classes, shares, strict=True))
    return Answer(model.classes[best], best, sure, shares[best], probabilities, prepared)
