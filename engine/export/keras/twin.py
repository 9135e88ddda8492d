"""The same network and optimizer in Keras, on any backend. Importing this imports Keras."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers

from ...errors import GlassnetError
from ...nn import batchnorm, optimizers
from ...nn.activations import HardSwish, LeakyReLU, ReLU, Sigmoid, Tanh
from ...nn.blocks import Frozen, Residual
from ...nn.convolution import Conv, Depthwise, Sliding
from ...nn.dense import Dense, Flatten
from ...nn.dropout import Dropout
from ...nn.features import Features
from ...nn.layer import Array, Layer
from ...nn.network import Network
from ...nn.pooling import AveragePool, GlobalAveragePool, MaxPool
from ...nn.scaling import Scaling
from ...nn.squeeze_excite import SqueezeExcite
from ...training.config import RunConfig
from ..about import input_name
from ..tables import Placed, entry, placed

Stock = Callable[[Any], Any]
"""A Keras layer, or a function that applies several."""


class Builder:
    """Applies the counterparts of our layers to a Keras tensor, and gives them our weights."""

    def __init__(self, config: RunConfig | None = None, frozen: bool = False) -> None:
        """`config` gives the regularisation."""
        l1, l2 = (config.l1, config.l2) if config else (0, 0)
        self.penalty = keras.regularizers.L1L2(l1, l2) if l1 or l2 else None
        self.frozen = frozen
        self.variables: list[Any] = []
        """Those made so far, in the order of our layers' arrays."""

    def __call__(self, x: Any, row: list[Placed]) -> Any:
        for at in row:
            x = entry(COUNTERPARTS, at.layer, "Keras")(self, at.layer, at)(x)
        return x

    def holding(self, stock: keras.Layer, *arrays: Array) -> Stock:
        def apply(x: Any) -> Any:
            y = stock(x)
            stock.trainable = not self.frozen
            for variable, array in zip(stock.weights, arrays, strict=True):
                variable.assign(array.reshape(variable.shape))
                self.variables.append(variable)
            return y

        return apply

    def dense(self, W: Array, b: Array, activation: str | None = None) -> Stock:
        return self.holding(layers.Dense(len(b), activation, kernel_regularizer=self.penalty), W, b)

    def dropout(self, layer: Dropout, at: Placed) -> Stock:
        stock: Stock = layers.Identity() if self.frozen else layers.Dropout(float(layer.rate))
        return stock

    def slide(self, layer: Sliding, at: Placed, kind: Any, *filters: int, **options: Any) -> Stock:
        edges = "same" if layer.padding == "same" else "valid"
        stock = kind(*filters, layer.kernel, layer.stride, edges, **options)
        apply = self.holding(stock, *at.arrays.values())
        if layer.padding in (0, "same"):
            return apply
        return lambda x: apply(layers.ZeroPadding2D(layer.padding)(x))

    def squeeze_excite(self, layer: SqueezeExcite, at: Placed) -> Stock:
        W1, b1, W2, b2 = at.arrays.values()

        def apply(x: Any) -> Any:
            squeezed = self.dense(W1, b1, "relu")(layers.GlobalAveragePooling2D(keepdims=True)(x))
            return layers.Multiply()([x, self.dense(W2, b2, "hard_sigmoid")(squeezed)])

        return apply

    def features(self, layer: Features, at: Placed) -> Stock:
        def term(p: Any, name: str) -> Any:
            first, *rest = (
                p[:, :1] if letter == "x" else p[:, 1:2] for letter in name.removeprefix("sin")
            )
            return (
                keras.ops.sin(first)
                if name.startswith("sin")
                else first * rest[0]
                if rest
                else first
            )

        return lambda p: keras.ops.concatenate([term(p, name) for name in layer.chosen], axis=1)

    def freeze(self, layer: Frozen, at: Placed) -> Stock:
        inside = Builder(frozen=True)
        inside.variables = self.variables
        return lambda x: inside(x, at.inner)


COUNTERPARTS: dict[type[Layer], Callable[[Builder, Any, Placed], Stock]] = {
    Dense: lambda b, layer, at: b.dense(at.arrays["W"], at.arrays["b"]),
    Flatten: lambda b, layer, at: layers.Flatten(),
    Conv: lambda b, layer, at: b.slide(
        layer, at, layers.Conv2D, layer.filters, kernel_regularizer=b.penalty
    ),
    Depthwise: lambda b, layer, at: b.slide(
        layer, at, layers.DepthwiseConv2D, depthwise_regularizer=b.penalty
    ),
    MaxPool: lambda b, layer, at: layers.MaxPooling2D(layer.size),
    AveragePool: lambda b, layer, at: layers.AveragePooling2D(layer.size),
    GlobalAveragePool: lambda b, layer, at: layers.GlobalAveragePooling2D(),
    ReLU: lambda b, layer, at: layers.Activation("relu"),
    LeakyReLU: lambda b, layer, at: layers.LeakyReLU(float(layer.slope)),
    Sigmoid: lambda b, layer, at: layers.Activation("sigmoid"),
    Tanh: lambda b, layer, at: layers.Activation("tanh"),
    HardSwish: lambda b, layer, at: layers.Activation("hard_silu"),
    Dropout: lambda b, layer, at: b.dropout(layer, at),
    batchnorm.BatchNorm: lambda b, layer, at: b.holding(
        layers.BatchNormalization(momentum=batchnorm.MOMENTUM, epsilon=batchnorm.EPSILON),
        *at.arrays.values(),
    ),
    SqueezeExcite: Builder.squeeze_excite,
    Residual: lambda b, layer, at: lambda x: layers.Add()([x, b(x, at.inner)]),
    Features: Builder.features,
    Frozen: Builder.freeze,
}


def twin(
    network: Network,
    weights: Array,
    config: RunConfig | None = None,
    scaling: Scaling | None = None,
) -> keras.Model:
    """A model from a batch to its logits. With `scaling`, it takes raw inputs."""
    shape = network.shapes[0]
    x = given = keras.Input(shape, name=input_name(len(shape)) if scaling else "x")
    if scaling:
        mean, variance = (
            np.broadcast_to(values, shape[-1:]).tolist()
            for values in (scaling.mean, np.square(scaling.deviation))
        )
        x = layers.Normalization(mean=mean, variance=variance)(x)
    return keras.Model(given, Builder(config)(x, placed(network, weights)), name="glassnet")


def twin_optimizer(config: RunConfig, learning_rate: Any = None) -> keras.Optimizer:
    """At the config's rate, unless given another or a Keras schedule."""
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
