"""What Keras, which finds its gradients by itself, makes of a check's numbers.

This runs in the TensorFlow process.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..export.keras.twin import Builder, Stock, twin_optimizer
from ..export.tables import Placed, placed
from ..nn.dropout import Dropout
from ..training.config import RunConfig
from .samples import RATE, STEPS, Arrays, NetworkSample, Sample, pattern


class _PatternBuilder(Builder):
    def dropout(self, layer: Dropout, at: Placed) -> Stock:
        mask = (pattern(at.shape) >= layer.rate) / (1 - layer.rate)
        return lambda x: x * mask


def findings(trials: list[NetworkSample]) -> list[tuple[list[Arrays], list[Arrays]]]:
    """For each trial: of every layer alone, and of the whole network."""
    keras.config.set_floatx("float64")
    keras.config.set_dtype_policy("float64")
    return [([*map(_alone, trial.samples)], _whole(trial)) for trial in trials]


def _model(row: list[Placed], config: RunConfig | None = None) -> tuple[keras.Model, list[Any]]:
    builder, x = _PatternBuilder(config), keras.Input(row[0].shape)
    return keras.Model(x, keras.layers.Identity()(builder(x, row))), builder.variables


def _alone(sample: Sample) -> Arrays:
    model, variables = _model([Placed(sample.layer, sample.x.shape[1:], sample.parameters)])
    named = dict(zip(sample.parameters, variables, strict=True))
    inputs = {"x": tf.Variable(sample.x)} | {name: named[name] for name in sample.learned}
    with tf.GradientTape() as tape:
        y = model(tf.convert_to_tensor(inputs["x"]), training=True)
        total = tf.reduce_sum(y * sample.dy)
    like = sample.parameters | {"x": sample.x}
    gradients = zip(inputs, tape.gradient(total, list(inputs.values())), strict=True)
    return {"y": y.numpy()} | {f"d{n}": d.numpy().reshape(like[n].shape) for n, d in gradients}


def _whole(trial: NetworkSample) -> list[Arrays]:
    network = trial.network
    model, variables = _model(placed(network, trial.weights), trial.config)
    places = [
        own[name] for own, p in zip(network.places, network.parameters, strict=True) for name in p
    ]
    learned = [
        (at, v) for at, v in zip(places, variables, strict=True) if at.stop <= network.trainable
    ]
    optimizer, thetas = twin_optimizer(trial.config, RATE), [v for _, v in learned]
    gradient, weights = np.empty(network.trainable), np.empty(network.size)
    for step in range(STEPS):
        with tf.GradientTape(persistent=True) as tape:
            Z = model(trial.x, training=True)
            jce = tf.reduce_mean(keras.ops.categorical_crossentropy(trial.y(step), Z, True))
            loss = jce + sum(model.losses)
        if step == 0:
            first = Z.numpy()
            for (at, _), d in zip(learned, tape.gradient(jce, thetas), strict=True):
                gradient[at] = d.numpy().ravel()
        optimizer.apply(tape.gradient(loss, thetas), thetas)
    for at, variable in zip(places, variables, strict=True):
        weights[at] = variable.numpy().ravel()
    return trial.by_layer(first, gradient, weights - trial.weights)
