"""Editing a list of layers from the diagram, and the network that the edited settings describe."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, fields
from functools import lru_cache
from typing import Any, Literal, get_args, get_origin

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from ...data.dataset import Dataset, DatasetInfo
from ...errors import GlassnetError
from ...nn.features import Features
from ...nn.layer import Layer
from ...nn.mobilenet import MobileNet
from ...nn.notation import LAYERS, format_layer, format_layers
from ...training.config import RunConfig
from ...training.model import Model
from ...training.user_layers import layer_kinds, new_layer
from ..budget import TRACING, affordable
from .frame import Reading
from .packing import Payload

INNER = "layers"
"""The setting in which a block holds its layers."""
MOST_UNTRAINED_WEIGHTS = 30_000_000


class Edit(BaseModel, frozen=True):
    action: Literal["add", "change", "remove", "earlier", "later"]
    index: NonNegativeInt
    shown: str
    """The layers that were on screen."""
    kind: str = ""
    values: Mapping[str, str] = {}

    def applied_to(self, config: RunConfig) -> RunConfig:
        """Only to the layers that were on screen, so an edit cannot happen twice."""
        texts, index = [format_layer(layer) for layer in config.hidden_layers()], self.index
        if self.shown != config.layers or index >= len(texts) + (self.action == "add"):
            raise GlassnetError("The layers changed before that edit arrived, so it was not made.")
        if self.action in ("add", "change"):
            texts[index : index + (self.action == "change")] = [self._text()]
        elif self.action == "remove":
            del texts[index]
        else:
            texts.insert(max(0, index + (1 if self.action == "later" else -1)), texts.pop(index))
        return config.replace(layers=", ".join(texts))

    def _text(self) -> str:
        if not self.values and self.kind in (kinds := layer_kinds()):
            return format_layer(new_layer(kinds[self.kind]))
        settings = {name: value.strip() for name, value in self.values.items() if name != INNER}
        for name, value in settings.items():
            if not value or set(value) & set(" ,()="):
                raise GlassnetError(f'{name} must be one number or word, not "{value[:40]}".')
        text = " ".join([self.kind, *(f"{name}={value}" for name, value in settings.items())])
        return text + (f"({self.values[INNER]})" if INNER in self.values else "")


def forms(hidden: Sequence[Layer]) -> Payload:
    """The settings of each layer, and of each kind that can be added."""
    own = {"about": "One of your own layers.", "settings": []}  # listing it must not run its file
    return {
        "text": format_layers(hidden),
        "layers": [_form(type(layer), layer) for layer in hidden],
        "kinds": [
            _form(LAYERS[kind], None) if kind in LAYERS else {"kind": kind, **own}
            for kind in layer_kinds()
        ],
    }


def _form(kind: type[Layer], layer: Layer | None) -> Payload:
    settings = [
        {"name": field.name, "value": _value(field, layer), "options": _options(field.type)}
        for field in fields(kind)
        if field.init and field.default_factory is MISSING
    ]
    about = (kind.__doc__ or "").strip().partition("\n")[0]
    first = kind in (Features, MobileNet)
    return {"kind": kind.kind.lower(), "about": about, "settings": settings, "onlyFirst": first}


def _value(field: Field[Any], layer: Layer | None) -> object:
    value = getattr(layer, field.name) if layer else field.default
    if field.name == INNER and isinstance(value, tuple):
        return format_layers(value)
    return value if isinstance(value, int | float) and np.isfinite(float(value)) else str(value)


def _options(annotation: object) -> list[str]:
    """The words that a Literal allows, also inside a union."""
    if get_origin(annotation) is Literal:
        return list(map(str, get_args(annotation)))
    return [option for part in get_args(annotation) for option in _options(part)]


def untrained(config: RunConfig, dataset: Dataset) -> Reading | None:
    """The weights that training would start from, reading an image; None if that is much work."""
    deciding = {"layers", "initialisation", "inputs", "seed"}
    model = _untrained(RunConfig(**config.model_dump(include=deciding)), dataset.info)
    return Reading.of(model, dataset.images[dataset.train[0]]) if model else None


@lru_cache(1)
def _untrained(config: RunConfig, info: DatasetInfo) -> Model | None:
    network = config.network(info.shape, len(info.classes))
    if network.size > MOST_UNTRAINED_WEIGHTS or not affordable(network, 1, 1, TRACING, fewest=0):
        return None
    rng = np.random.default_rng([config.seed, 0])
    return Model(config, info, network.initial_weights(config.initialisation, rng))
