"""One training step with one hidden layer, by the real layers, with every number kept."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..data.catalog import load_dataset
from ..nn.layer import Array
from ..nn.loss import jce, jce_gradient, log_softmax, softmax, targets
from ..training.model import Model
from ..training.presets import preset
from ..training.trainer import update_rule
from .by_hand import model_with

DATASETS = ("fashion-mnist-sample", "mnist")
"""Those that need no download."""
RATES = (0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1.0)
# With N(0, 1) weights nearly every sigmoid would show as 0 or 1. L2 is no part of this lesson.
CONFIG = preset("classic-mlp", initialisation="glorot", l2=0, batch_size=100)


@dataclass(frozen=True, eq=False)
class Step:
    model: Model
    images: Array
    labels: Array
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
        weights = self.model.weights.astype(float)
        rule = update_rule(CONFIG, self.model.network)
        rule.apply(weights, self.gradient.copy(), np.empty(0), alpha, t=1)
        return weights

    def model_after(self, alpha: float) -> Model:
        return replace(self.model, weights=self.updated(alpha).astype(np.float32))

    def parameters_after(self, alpha: float) -> dict[str, Array]:
        first, _, second = self.model.network.unpack(self.updated(alpha))[-3:]
        return {"W1": first["W"], "b1": first["b"], "W2": second["W"], "b2": second["b"]}

    @cached_property
    def jce_after(self) -> dict[float, float]:
        """JCE on the same batch after one step, at each of RATES."""
        x, y = self.arrays["x"], self.arrays["y"]
        trace = self.model.network.trace
        return {rate: jce(trace(self.updated(rate), x)[-1], y) for rate in RATES}


def small_step() -> Step:
    """A 2-2-2 network and one example: few enough numbers to work by hand."""
    W1, b1, W2, b2 = [[0.5, -0.4], [0.3, 0.8]], [0.1, -0.2], [[0.6, -0.5], [-0.7, 0.9]], [0.2, 0.1]
    model = model_with("dense 2, sigmoid", W1, b1, W2, b2)
    return _step(model, np.array([[1.0, 2.0]], np.float32), np.array([0]))


@lru_cache(4)
def one_step(dataset_name: str, batch: int = 0) -> Step:
    """The first step of training 784-300-10, on batch number `batch`."""
    dataset = load_dataset(dataset_name)
    rows = np.random.default_rng(batch).choice(dataset.train, CONFIG.batch_size, replace=False)
    network = CONFIG.network(dataset.info.shape, len(dataset.info.classes))
    weights = network.initial_weights(CONFIG.initialisation, np.random.default_rng(0))
    return _step(Model(CONFIG, dataset.info, weights), dataset.images[rows], dataset.labels[rows])


def _step(model: Model, images: Array, labels: Array) -> Step:
    contexts = model.network.contexts(model.weights.astype(float))
    hidden, sigmoid, output = model.network.layers[-3:]
    first, between, second = contexts[-3:]

    x = model.scaling(images).reshape(len(images), -1).astype(float)
    Z1, back_hidden = hidden.forward(x, first)
    A1, back_sigmoid = sigmoid.forward(Z1, between)
    Z2, back_output = output.forward(A1, second)
    y = targets(labels, len(model.classes))
    delta2 = jce_gradient(Z2, y)
    dA1 = back_output(delta2)
    delta1 = back_sigmoid(dA1)
    back_hidden(delta1)

    arrays = {"x": x, "y": y, "Z1": Z1, "A1": A1, "Z2": Z2, "A2": softmax(Z2)}
    arrays |= {"δ2": delta2, "dA1": dA1, "δ1": delta1}
    for number, context in ((1, first), (2, second)):
        for name in ("W", "b"):
            arrays[f"{name}{number}"] = context.parameters[name]
            arrays[f"d{name}{number}"] = context.gradients[name]
    return Step(model, images, labels, model.network.gradient(contexts), arrays)
