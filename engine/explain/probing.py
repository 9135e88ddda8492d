"""A stage's weights, what one of its units responds to, and what the network loses without it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..nn.layer import Array, Shape
from ..nn.network import Network
from ..training.model import Model
from .budget import PREDICTING, TRACING, affordable
from .diagram.inlining import inlined
from .diagram.stages import Stage, stages
from .snapshot import Snapshot, default_part, sample
from .units import logits_without, responses

MOST_IMAGES, MOST_NUMBERS = 2000, 8_000_000
FAVOURITES = 12


@dataclass(frozen=True)
class Ablation:
    images: int
    before: float
    after: float
    worst: tuple[int, float, float] | None
    """The class that loses most, if any does, with its accuracy before and after."""


def stage_weights(network: Network, stage: Stage, weights: Array) -> dict[str, Array]:
    """By name: one array for most layers, two for squeeze-and-excite, and none for some."""
    network = inlined(network)
    arrays = network.unpack(weights)[stage.start]
    own = network.parameters[stage.start] if stage.kind != "input" else {}
    return {name: arrays[name] for name, parameter in own.items() if parameter.role == "weight"}


def is_frozen(network: Network, stage: Stage) -> bool:
    return any(parameter.frozen for parameter in inlined(network).parameters[stage.start].values())


def picture_read(network: Network, stage: Stage) -> Shape | None:
    """The shape of the picture that the stage reads, if no weights come before it."""
    earlier = [before for before in stages(network) if before.stop <= stage.start]
    untouched = not any(has_weights(network, before) for before in earlier)
    return earlier[-1].shape if untouched and len(earlier[-1].shape) == 3 else None


def has_weights(network: Network, stage: Stage) -> bool:
    own = inlined(network).parameters[stage.start : stage.summed]
    return any(parameter.role == "weight" for layer in own for parameter in layer.values())


def first_weighted(network: Network) -> tuple[int, Stage]:
    return next((n, s) for n, s in enumerate(stages(network)) if has_weights(network, s))


def first_layer_learns(network: Network) -> bool:
    return not is_frozen(network, first_weighted(network)[1])


def favourites(snapshot: Snapshot, stage: Stage, unit: int) -> tuple[Array, Array]:
    """The rows that excite the unit most, and its responses to them."""
    rows, values = _responses(snapshot, stage)
    order = np.argsort(-values[:, unit], kind="stable")[:FAVOURITES]
    return rows[order], values[order, unit]


@lru_cache(4)
def _responses(snapshot: Snapshot, stage: Stage) -> tuple[Array, Array]:
    model, rows, images, _ = _material(snapshot, stage, PREDICTING)
    return rows, responses(model, images, stage)


@lru_cache(64)
def ablation(snapshot: Snapshot, stage: Stage, unit: int) -> Ablation:
    """Accuracy with the unit, and with it switched off."""
    model, _, images, labels = _material(snapshot, stage, TRACING)
    before = model.logits(images).argmax(axis=1) == labels
    after = logits_without(model, images, stage, unit).argmax(axis=1) == labels
    was, now = (np.bincount(labels, r) / np.bincount(labels).clip(1) for r in (before, after))
    hit = int((was - now).argmax())
    worst = (hit, float(was[hit]), float(now[hit])) if was[hit] > now[hit] else None
    return Ablation(len(labels), float(before.mean()), float(after.mean()), worst)


def _material(snapshot: Snapshot, stage: Stage, speed: float) -> tuple[Model, Array, Array, Array]:
    model, dataset = snapshot.run.model(snapshot.step), snapshot.run.dataset()
    most = min(MOST_IMAGES, MOST_NUMBERS // max(stage.count, model.network.classes))
    rows = sample(default_part(dataset)[1], affordable(model.network, most, speed=speed))
    return model, rows, dataset.images[rows], dataset.labels[rows]
