"""A photo beside a heat map of where the network looked, and its likeliest classes."""

from heapq import nlargest
from html import escape

import numpy as np
from PIL import Image

from engine.errors import GlassnetError
from engine.explain.attribution import heat_map
from engine.explain.snapshot import default_part
from engine.predict.answers import Answer
from engine.runs.run import Run
from engine.training.model import Model

from ..images import gallery

SIZE, MOST_CLASSES = 224, 5
GLOW = np.array([255, 140, 0])


def where_it_looked(model: Model, answer: Answer, *, with_photo: bool) -> str:
    """Places that support the answer glow, and the others are grey and dim."""
    support = heat_map(model, answer.pixels, answer.index).clip(min=0)[..., None]
    share = support / (support.max() or 1)
    grey = answer.pixels.mean(axis=2, keepdims=True)
    heat = (1 - share) * 0.45 * grey + share * (0.45 * answer.pixels + 0.55 * GLOW)
    images, titles = [heat.astype(np.uint8)], ["Where it looked"]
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
    return Image.fromarray(dataset.images[rows[0]]), f'This is a {part} photo of "{name}".'
