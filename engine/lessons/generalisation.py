"""A network far too large for its few noisy points, with and without a remedy."""

from functools import lru_cache

import numpy as np

from ..data.builtin.points import points_name
from ..data.catalog import load_dataset
from ..data.dataset import Dataset
from ..nn.dropout import Dropout
from ..nn.layer import Context
from ..nn.loss import targets
from ..nn.training import train
from ..training.config import RunConfig
from ..training.model import Model
from ..training.trainer import update_rule
from .neurons import POINT, right_answers
from .worked import Worked, fill

DATASET = points_name("moons", noise=1, points=40)
STEPS = (10, 30, 100, 300, 1000)
PENALTIES = (0.0, 0.0001, 0.001, 0.01, 0.1, 1.0)
DROPOUTS = (0.0, 0.2, 0.5, 0.8)
SHAKES = (0.0, 0.2, 0.5, 1.0, 3.0)


def few_points() -> Dataset:
    return load_dataset(DATASET)


@lru_cache(32)
def fitted(steps: int = STEPS[-1], l2: float = 0, dropout: float = 0, shake: float = 0) -> Model:
    """Every step sees all the training points, each moved at random by about `shake`."""
    dataset, rng = few_points(), np.random.default_rng(0)
    config = RunConfig(dataset=DATASET, layers=f"dense 32, relu, dropout {dropout}," * 2, l2=l2)
    network = config.network(dataset.info.shape, 2)
    weights, rule = network.initial_weights("glorot", rng), update_rule(config, network)
    x, y = dataset.images[dataset.train], targets(dataset.labels[dataset.train], 2)
    batches = (
        (x + shake * rng.standard_normal(x.shape, np.float32), y, 0.01) for _ in range(steps)
    )
    moments = np.zeros((rule.optimizer.moment_count, network.trainable), np.float32)
    for _ in train(network, weights, batches, rule, moments, rng):
        pass
    return Model(config, dataset.info, weights)


def worked_accuracy(model: Model) -> list[Worked]:
    dataset, lines = few_points(), []
    for name, rows in (("training", dataset.train), ("validation", dataset.validation)):
        right = right_answers(model, dataset, rows)
        lines.append(
            Worked(f"{name} accuracy", fill("{} / {}", right, len(rows)), right / len(rows))
        )
    return lines


def worked_penalty(model: Model) -> Worked:
    W, l2 = model.weights[: model.network.weight_count].astype(float), model.config.l2
    return Worked("penalty", fill("{} × {}", l2, W @ W), l2 * W @ W)


def worked_dropout(rate: float) -> Worked:
    y, _ = Dropout(rate).forward(np.full(100, 0.6), Context({}, True, np.random.default_rng(0)))
    return Worked("a kept 0.6", fill("0.6 / (1 − {})", rate), y.max())


def worked_shake(shake: float) -> Worked:
    drawn = np.random.default_rng(0).standard_normal()
    return Worked(
        "a moved x", fill("{} + {} × {}", POINT[0], shake, drawn), POINT[0] + shake * drawn
    )
