"""The table of layers, and networks as text: "conv 6 kernel=5, relu, maxpool 2, dense 120"."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields

from .activations import LeakyReLU, ReLU, Sigmoid, Tanh
from .batchnorm import BatchNorm
from .convolution import Conv
from .dense import Dense, Flatten
from .dropout import Dropout
from .layer import Layer
from .pooling import AveragePool, MaxPool

LAYERS: dict[str, type[Layer]] = {
    layer.kind: layer
    for layer in (
        *(Dense, Conv, MaxPool, AveragePool),
        *(ReLU, LeakyReLU, Sigmoid, Tanh),
        *(Dropout, BatchNorm, Flatten),
    )
}


def format_layer(layer: Layer) -> str:
    """The kind, the first setting, and by name any others that are not the default."""
    words = [layer.kind]
    for position, setting in enumerate(fields(layer)):
        value = getattr(layer, setting.name)
        if position == 0:
            words.append(str(value))
        elif value != setting.default:
            words.append(f"{setting.name}={value}")
    return " ".join(words)


def format_layers(layers: Iterable[Layer]) -> str:
    return ", ".join(map(format_layer, layers))


def parse_layers(text: str) -> tuple[Layer, ...]:
    """The inverse of `format_layers`. A ValueError names the layer at fault."""
    layers = []
    for number, part in enumerate(filter(str.strip, text.split(",")), start=1):
        try:
            layers.append(_parse_layer(*part.lower().split()))
        except ValueError as error:
            raise ValueError(f"layer {number} ({part.strip()[:60]}): {error}") from None
    return tuple(layers)


def _parse_layer(kind: str, *words: str) -> Layer:
    if kind not in LAYERS:
        raise ValueError(f"the kinds of layer are {', '.join(LAYERS)}")
    names = [setting.name for setting in fields(LAYERS[kind])]
    settings = {}
    for position, word in enumerate(words):
        name, _, value = word.rpartition("=")
        name = name or (names[position] if position < len(names) else "")
        if name not in names or name in settings:
            raise ValueError(f"{kind} takes {', '.join(names) or 'no settings'}")
        settings[name] = _parse_value(value)
    return LAYERS[kind](**settings)


def _parse_value(word: str) -> int | float | str:
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return word
