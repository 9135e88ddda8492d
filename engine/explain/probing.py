"""What one unit responds to, and what the network loses without it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..nn.layer import Array
from ..training.model import Model
from .snapshot import Moment, default_part, sample
from .units import logits_without, responses

MOST_IMAGES, MOST_NUMBERS = 2000, 16_000_000
FAVOURITES = 24


@dataclass(frozen=True)
class Ablation:
    images: int
    before: float
    after: float
    worst: tuple[int, float, float] | None
    """The class that loses most, if any does, with its accuracy before and after."""


@lru_cache(8)
def favourites(moment: Moment, layer: int) -> tuple[Array, Array]:
    """The rows that excite each unit most, and its responses to them: both (units, rank)."""
    model, rows, images, _ = _material(moment, layer)
    values = responses(model, images, layer).T
    order = np.argsort(-values, axis=1, kind="stable")[:, :FAVOURITES]
    return rows[order], np.take_along_axis(values, order, axis=1)


@lru_cache(64)
def ablation(moment: Moment, layer: int, unit: int) -> Ablation:
    """Accuracy with the unit, and with it switched off."""
    model, _, images, labels = _material(moment, layer)
    before = model.logits(images).argmax(axis=1) == labels
    after = logits_without(model, images, layer, unit).argmax(axis=1) == labels
    was, now = (np.bincount(labels, r) / np.bincount(labels).clip(1) for r in (before, after))
    hit = int((was - now).argmax())
    worst = (hit, float(was[hit]), float(now[hit])) if was[hit] > now[hit] else None
    return Ablation(len(labels), float(before.mean()), float(after.mean()), worst)


def _material(moment: Moment, layer: int) -> tuple[Model, Array, Array, Array]:
    model, dataset = moment.model(), moment.run.dataset()
    most = min(MOST_IMAGES, MOST_NUMBERS // model.network.shapes[layer + 1][-1])
    rows = sample(default_part(dataset)[1], most)
    return model, rows, dataset.images[rows], dataset.labels[rows]
