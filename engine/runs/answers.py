"""What a model makes of a person's own picture."""

from dataclasses import dataclass
from math import prod

from PIL import Image

from ..data.numbers import Box, digit_boxes
from ..data.pictures import Source, open_picture
from ..data.prepare import Prepared, prepare
from ..errors import GlassnetError
from .model import Model

SURE = 0.8


class NothingDrawnError(GlassnetError):
    def __init__(self, message: str = "Nothing drawn: the picture is blank.") -> None:
        super().__init__(message)


@dataclass(frozen=True, eq=False)
class Answer:
    label: str
    index: int
    sure: bool
    confidence: float
    probabilities: dict[str, float]
    prepared: Prepared


@dataclass(frozen=True, eq=False)
class Number:
    text: str
    sure: bool
    confidence: float
    picture: Image.Image
    digits: list[tuple[Box, Answer]]


def classify(model: Model, source: Source) -> Answer:
    prepared = prepare(open_picture(source), model.info.preparation, model.info.shape)
    if prepared.pixels is None:
        raise NothingDrawnError
    shares = model.probabilities(prepared.pixels[None])[0]
    best = int(shares.argmax())
    confidence = float(shares[best])
    probabilities = dict(zip(model.classes, shares.tolist(), strict=True))
    return Answer(
        model.classes[best], best, confidence >= SURE, confidence, probabilities, prepared
    )


def read_number(model: Model, source: Source) -> Number:
    picture = open_picture(source)
    digits = [(box, classify(model, picture.crop(box))) for box in digit_boxes(picture)]
    if not digits:
        raise NothingDrawnError
    answers = [answer for _, answer in digits]
    text, sure = "".join(a.label for a in answers), all(a.sure for a in answers)
    return Number(text, sure, prod(a.confidence for a in answers), picture, digits)
