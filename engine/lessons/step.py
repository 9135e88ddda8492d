"""One training step of the 784-300-10 network, by the real layers, with every number kept."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..data.catalog import load_dataset
from ..nn.layer import Array
from ..nn.loss import jce, jce_gradient, log_softmax, softmax, targets
from ..nn.network import Network
from ..training.model import input_scaling
from ..training.presets import preset
from ..training.trainer import update_rule

DATASETS = ("fashion-mnist-sample", "mnist")
"""Those that need no download."""
RATES = (0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1.0)
# With N(0, 1) weights nearly every sigmoid would show as 0 or 1. L2 is no part of this lesson.
CONFIG = preset("classic-mlp", initialisation="glorot", l2=0, batch_size=100)


@dataclass(frozen=True, eq=False)
class Step:
    classes: tuple[str, ...]
    images: Array
    labels: Array
    network: Network
    weights: Array
    gradient: Array
    arrays: dict[str, Array]
    """By their names in the equations: x, y, W1, b1, Z1, A1, …, δ2, dW2, db2, δ1, dW1, db1."""

    @property
    def jce(self) -> float:
        return jce(self.arrays["Z2"], self.arrays["y"])

    @property
    def surprises(self) -> Array:
        """−log of the probability given to each picture's own class. JCE is their mean."""
        return -log_softmax(self.arrays["Z2"])[np.arange(len(self.labels)), self.labels]

    def updated(self, alpha: float) -> Array:
        weights = self.weights.copy()
        rule = update_rule(CONFIG, self.network)
        rule.apply(weights, self.gradient.copy(), np.empty(0), alpha, t=1)
        return weights

    @cached_property
    def jce_after(self) -> dict[float, float]:
        """JCE on the same batch after one step, at each of RATES."""
        x, y = self.arrays["x"], self.arrays["y"]
        return {rate: jce(self.network.trace(self.updated(rate), x)[-1], y) for rate in RATES}


@lru_cache(8)
def one_step(dataset_name: str, batch: int = 0) -> Step:
    """The first step of training, on batch number `batch`."""
    dataset = load_dataset(dataset_name)
    info, n = dataset.info, CONFIG.batch_size
    rows = np.random.default_rng(batch).choice(dataset.train, n, replace=False)
    images, labels = dataset.images[rows], dataset.labels[rows]
    network = CONFIG.network(info.shape, len(info.classes))
    weights = network.initial_weights(CONFIG.initialisation, np.random.default_rng(0))
    flatten, hidden, sigmoid, output = network.layers
    contexts = network.contexts(weights)

    x, _ = flatten.forward(input_scaling(CONFIG, info)(images), contexts[0])
    Z1, back_hidden = hidden.forward(x, contexts[1])
    A1, back_sigmoid = sigmoid.forward(Z1, contexts[2])
    Z2, back_output = output.forward(A1, contexts[3])
    y = targets(labels, len(info.classes))
    delta2 = jce_gradient(Z2, y)
    delta1 = back_sigmoid(back_output(delta2))
    back_hidden(delta1)

    arrays = {"x": x, "y": y, "Z1": Z1, "A1": A1, "Z2": Z2, "A2": softmax(Z2)}
    arrays |= {"δ2": delta2, "δ1": delta1}
    for number, context in ((1, contexts[1]), (2, contexts[3])):
        for name in ("W", "b"):
            arrays[f"{name}{number}"] = context.parameters[name]
            arrays[f"d{name}{number}"] = context.gradients[name]
    return Step(info.classes, images, labels, network, weights, network.gradient(contexts), arrays)
