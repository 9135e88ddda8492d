"""One neuron, and one layer of them, on points in a plane."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..data.catalog import load_dataset
from ..data.dataset import TEST, TRAIN, Dataset
from ..nn.layer import Array
from ..nn.loss import softmax
from ..training.model import Model
from .by_hand import model_with
from .worked import Worked, fill, weighted_sum

POINT = np.array([2.0, 3.0])
LARGEST_WEIGHT = 1000


@cache
def scattered(pattern: str) -> Dataset:
    """Without validation points, which a later chapter explains."""
    whole = load_dataset(f"{pattern}:points=100")
    return replace(whole, parts=np.where(whole.parts == TRAIN, TRAIN, TEST))


def neuron(dataset: Dataset) -> Model:
    """Blue always scores 0, which makes the softmax of two scores the sigmoid of one."""
    return model_with("", [[0, 1.0], [0, -1.5]], [0, 0.5], info=dataset.info)


def layer(dataset: Dataset, activation: str) -> Model:
    """With ReLUs it is close to |x − y| − |x + y|, which solves XOR."""
    W1, W2 = [[1, -1, 1, -1], [-1, 1, 1, -1]], [[0, w] for w in (1.0, 0.9, -1.0, -0.8)]
    return model_with(f"dense 4, {activation}", W1, 0, W2, 0, info=dataset.info)


def with_weights(model: Model, given: object) -> Model:
    """`given` may come from a link. Unless it is a list that fits, the model stays as it is."""
    if not isinstance(given, list) or len(given) != len(model.weights):
        return model
    if not all(isinstance(w, int | float) and abs(w) <= LARGEST_WEIGHT for w in given):
        return model
    return replace(model, weights=np.array(given, np.float32))


def right_answers(model: Model, dataset: Dataset, rows: Array) -> int:
    return round((model.accuracy(dataset, rows) or 0) * len(rows))


def worked_point(model: Model) -> list[Worked]:
    """From POINT to its probability of being orange."""
    weights = model.weights.astype(float).round(6)
    arrays, x = model.network.unpack(weights), POINT
    *hidden, Z = (output[0] for output in model.network.trace(weights, x[None]))
    lines = []
    if hidden:
        template = "max({}, 0)" if len(hidden) > 1 else "{}"
        for j, (w, b) in enumerate(zip(arrays[0]["W"].T, arrays[0]["b"], strict=True)):
            line = weighted_sum(f"a{j + 1}", x, w, hidden[-1][j], b)
            lines.append(replace(line, arithmetic=template.format(line.arithmetic)))
        x = hidden[-1]
    W, b, z = arrays[-1]["W"], arrays[-1]["b"], Z[1] - Z[0]
    lines.append(weighted_sum("z", x, W[:, 1] - W[:, 0], z, b[1] - b[0]))
    return [*lines, Worked("orange", fill("1 / (1 + e^{})", -z), softmax(Z[None])[0, 1])]
