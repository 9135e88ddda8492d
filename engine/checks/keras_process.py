"""Keras's side of the check of our maths. This runs in the TensorFlow process."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import keras
import numpy as np
import tensorflow as tf

from ..export.keras.twin import counterparts, twin, twin_optimizer
from ..fast.layers.layout import from_engine
from ..nn.layer import Array

if TYPE_CHECKING:
    from .gradients import Trial
    from .keras import Findings


def findings(tasks: "list[tuple[Trial, dict[int, Array], list[Array], float]]") -> "list[Findings]":
    keras.config.set_floatx("float64")
    keras.config.set_dtype_policy("float64")
    return [_findings(*task) for task in tasks]


def _findings(
    trial: "Trial", masks: dict[int, Array], labels: list[Array], rate: float
) -> "Findings":
    model = twin(trial.network, trial.weights, l2=trial.config.l2)
    layers, variables = counterparts(model, trial.network), model.trainable_variables

    def outputs(training: bool) -> list[Any]:
        x = tf.constant(from_engine(trial.x))
        found: list[Any] = []
        for layer in model.layers:
            fixed = training and isinstance(layer, keras.layers.Dropout)
            x = x * masks[len(found)] if fixed else layer(x, training=training)
            if layer in layers:
                found.append(x)
        return found

    result = {"outputs": [_joined([y]) for y in outputs(training=False)]}
    start = [_joined(layer.weights) for layer in layers]
    optimizer = twin_optimizer(trial.config, rate)
    for step, y in enumerate(labels):
        with tf.GradientTape(persistent=True) as tape:
            Z = outputs(training=True)[-1]
            jce = tf.reduce_mean(keras.ops.categorical_crossentropy(y, Z, from_logits=True))
            loss = jce + sum(model.losses)
        if step == 0:
            result["outputs"][-1] = _joined([result["outputs"][-1], Z])
            gradients = tape.gradient(jce, [layer.trainable_variables for layer in layers])
            result["gradients"] = [_joined(own) for own in gradients]
        optimizer.apply(tape.gradient(loss, variables), variables)
    result["steps"] = [_joined(a.weights) - b for a, b in zip(layers, start, strict=True)]
    return result


def _joined(tensors: Iterable[Any]) -> Array:
    return np.concatenate([[], *map(np.asarray, tensors)], axis=None)
