"""The same network and optimizer in Keras, on any backend. Importing this imports Keras."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import layers

from ...errors import GlassnetError
from ...fast.layers.layout import Scaling
from ...nn import batchnorm, optimizers
from ...nn.activations import Activation, LeakyReLU
from ...nn.convolution import Conv
from ...nn.dense import Dense, Flatten
from ...nn.dropout import Dropout
from ...nn.layer import Array, Layer
from ...nn.network import Network
from ...nn.pooling import AveragePool, MaxPool
from ...training.config import RunConfig


def twin(
    network: Network,
    weights: Array | None = None,
    *,
    l2: float = 0.0,
    scaling: Scaling | None = None,
) -> keras.Sequential:
    """A model from (n, height, width, channels) to logits. With `scaling`, it takes raw pixels.

    Without `weights`, Keras draws its own.
    """
    shape = network.shapes[0]
    stack = [keras.Input(shape, name="pixels" if scaling else "x")]
    if scaling:
        mean, variance = np.broadcast_arrays(
            scaling.mean, np.square(scaling.deviation), np.empty(shape[-1])
        )[:2]
        stack.append(layers.Normalization(mean=mean.tolist(), variance=variance.tolist()))
    for index, layer in enumerate(network.layers):
        if isinstance(layer, Conv) and layer.padding not in (0, "same"):
            stack.append(layers.ZeroPadding2D(layer.padding))
        stack.append(_counterpart(layer, f"{layer.kind}_{index + 1}", l2))
    model = keras.Sequential(stack, name="glassnet")
    if weights is not None:
        for layer, own in zip(counterparts(model, network), network.unpack(weights), strict=True):
            layer.set_weights(list(own.values()))
    return model


def counterparts(model: keras.Sequential, network: Network) -> Sequence[Any]:
    """The twin's layer for each of the network's. Their arrays match in shape and order."""
    return [model.get_layer(f"{layer.kind}_{i + 1}") for i, layer in enumerate(network.layers)]


def twin_optimizer(config: RunConfig, learning_rate: Any = None) -> keras.Optimizer:
    """At the config's rate, unless given another or a Keras schedule. L2 belongs to `twin`."""
    rate = config.learning_rate if learning_rate is None else learning_rate
    adam = {"beta_1": config.beta1, "beta_2": config.beta2, "epsilon": optimizers.EPSILON}
    match config.optimizer:
        case "sgd":
            return keras.optimizers.SGD(rate)
        case "momentum":
            return keras.optimizers.SGD(rate, momentum=config.beta1)
        case "rmsprop":
            return keras.optimizers.RMSprop(rate, rho=config.beta2, epsilon=optimizers.EPSILON)
        case "adam":
            return keras.optimizers.Adam(rate, **adam)
        case "adamw":
            optimizer = keras.optimizers.AdamW(rate, weight_decay=config.weight_decay, **adam)
            optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
            return optimizer
    raise GlassnetError(f"The optimizer {config.optimizer} has no twin in Keras.")


def _counterpart(layer: Layer, name: str, l2: float) -> keras.Layer:
    penalty = keras.regularizers.L2(l2) if l2 else None
    match layer:
        case Dense(units):
            return layers.Dense(units, kernel_regularizer=penalty, name=name)
        case Conv(filters, kernel, stride, padding):
            edges = "same" if padding == "same" else "valid"
            return layers.Conv2D(
                filters, kernel, stride, edges, kernel_regularizer=penalty, name=name
            )
        case MaxPool(size):
            return layers.MaxPooling2D(size, name=name)
        case AveragePool(size):
            return layers.AveragePooling2D(size, name=name)
        case LeakyReLU(slope):
            return layers.LeakyReLU(float(slope), name=name)
        case Activation():
            return layers.Activation(layer.kind, name=name)
        case Dropout(rate):
            return layers.Dropout(float(rate), name=name)
        case batchnorm.BatchNorm():
            return layers.BatchNormalization(
                momentum=batchnorm.MOMENTUM, epsilon=batchnorm.EPSILON, name=name
            )
        case Flatten():
            return layers.Flatten(name=name)
    raise GlassnetError(f"The layer {layer.kind} has no twin in Keras.")
