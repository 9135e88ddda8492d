"""Checking the engine against Keras, which finds its gradients by itself."""

from collections.abc import Sequence

import numpy as np

from ..export.keras.process import in_keras
from ..fast.layers.layout import from_engine
from ..nn.dropout import Dropout
from ..nn.layer import Array
from ..training.trainer import update_rule
from .gradients import Trial, relative_error

TOLERANCE = 1e-4
STEPS = 3
RATE = 2.0**-17
"""Small, since large steps would blow rounding errors up; a power of two, so exact in float32."""
Findings = dict[str, list[Array]]
"""For "outputs", "gradients" and "steps": each layer's numbers, flattened."""


def twin_errors(trial: Trial, theirs: Findings | None = None) -> dict[str, dict[str, float]]:
    """For each kind of finding, the relative error in each layer that has such numbers."""
    theirs = theirs or keras_findings([trial])[0]
    return {
        kind: {
            trial.name(index): relative_error(a, b, floor=1e-10)
            for index, (a, b) in enumerate(zip(ours, theirs[kind], strict=True))
            if len(a)
        }
        for kind, ours in engine_findings(trial).items()
    }


def keras_findings(trials: Sequence[Trial]) -> list[Findings]:
    """All in one child process."""
    tasks = [(trial, _masks(trial), _labels(trial), RATE) for trial in trials]
    return list(in_keras("checks.keras_process:findings", tasks))


def engine_findings(trial: Trial) -> Findings:
    """Outputs are those of prediction, and the logits of training too. Steps are the change in
    all of a layer's arrays, batch normalisation's running averages included."""
    network, weights = trial.network, trial.weights.copy()
    outputs = [from_engine(y).ravel() for y in network.trace(weights, trial.x)]
    predicted = network.bind(network.contexts(weights))(trial.x)[0]
    trained, first_gradient = trial.backpropagate(weights.copy(), trial.y)
    outputs[-1] = np.concatenate([predicted, trained], axis=None)

    rule = update_rule(trial.config, network)
    moments = np.zeros((rule.optimizer.moment_count, network.trainable))
    for t, y in enumerate(_labels(trial), start=1):
        gradient = trial.backpropagate(weights, y)[1]
        rule.apply(weights[: network.trainable], gradient, moments, RATE, t)

    gradients, steps = (
        [np.concatenate([[], *own.values()], axis=None) for own in network.unpack(vector)]
        for vector in (first_gradient, weights - trial.weights)
    )
    return {"outputs": outputs, "gradients": gradients, "steps": steps}


def _labels(trial: Trial) -> list[Array]:
    """New ones for each step: under a steady gradient, a wrong β in Adam would not show."""
    return [np.roll(trial.y, step, axis=1) for step in range(STEPS)]


def _masks(trial: Trial) -> dict[int, Array]:
    outputs = trial.network.trace(trial.weights, trial.x)
    return {
        index: from_engine(trial.through(index, np.ones_like(outputs[index])))
        for index, layer in enumerate(trial.network.layers)
        if isinstance(layer, Dropout)
    }
