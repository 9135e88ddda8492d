"""A photo beside a heat map of where the network looked, and its likeliest classes."""

from functools import lru_cache
from heapq import nlargest
from html import escape

import numpy as np
from PIL import Image

from engine.errors import GlassnetError
from engine.explain.attribution import heat_map
from engine.explain.snapshot import default_part
from engine.nn.layer import Array
from engine.predict.answers import Answer
from engine.runs.run import Run
from engine.training.model import Model

from ..figures.images import gallery

SIZE, MOST_CLASSES = 224, 5
GLOW = "#ff8c00"


def support_map(model: Model, answer: Answer) -> Array:
    """The answer's `heat_map`. It can take seconds, so it outlasts a rerun."""
    return _support_map(model, answer.pixels.tobytes(), answer.index)


def where_it_looked(model: Model, answer: Answer, *, with_photo: bool) -> str:
    """Places that support the answer glow, and the others are grey and dim."""
    support, photo = support_map(model, answer), _picture(answer.pixels)
    share = support.clip(min=0) * (255 / max(support.max(), 1e-9))
    mask = Image.fromarray(share.astype(np.uint8))
    dim = photo.convert("L").point(lambda tone: tone // 2).convert("RGB")
    glowing = Image.blend(photo, Image.new("RGB", photo.size, GLOW), 0.5)
    images, titles = [np.asarray(Image.composite(glowing, dim, mask))], ["Where it looked"]
    if with_photo:
        images, titles = [answer.pixels, *images], ["What it was shown", *titles]
    return gallery(images, titles, size=SIZE)


def likeliest(answer: Answer) -> str:
    """In the classes' own order, so that the bars do not swap places while a camera moves."""
    shares = answer.probabilities
    shown = set(nlargest(MOST_CLASSES, shares, shares.__getitem__))
    rows = (
        f'<span>{escape(name)}</span><i><b style="width:{share:.1%}"></b></i>'
        f"<small>{share:.0%}</small>"
        for name, share in shares.items()
        if name in shown
    )
    return f'<div class="shares">{"".join(rows)}</div>'


def sample_photo(run: Run) -> tuple[Image.Image, str] | None:
    """One of the run's own, and a sentence on it, if the dataset is still there."""
    try:
        dataset = run.dataset()
    except GlassnetError:
        return None
    part, rows = default_part(dataset)
    name = dataset.info.classes[dataset.labels[rows[0]]]
    return _picture(dataset.images[rows[0]]), f'This is a {part} photo of "{name}".'


@lru_cache(1)
def _support_map(model: Model, pixels: bytes, index: int) -> Array:
    return heat_map(model, np.frombuffer(pixels, np.uint8).reshape(model.info.shape), index)


def _picture(image: Array) -> Image.Image:
    return Image.fromarray(np.broadcast_to(image, (*image.shape[:2], 3)))
