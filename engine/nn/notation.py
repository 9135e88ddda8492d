"""Networks as text: "conv 6 kernel=5, relu, residual(conv 6 padding=same, relu), dense 120"."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any

from .layer import Layer

Kinds = Mapping[str, type[Layer]]
WORDS = {"true": True, "false": False, "none": None}


def kinds_in(module: ModuleType) -> dict[str, type[Layer]]:
    """The layers that a module defines, by their `kind`."""
    return {
        found.kind.lower(): found
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, Layer)
        if found.__module__ == module.__name__ and isinstance(vars(found).get("kind"), str)
    }


def _kinds_in_this_folder() -> Kinds:
    found: dict[str, type[Layer]] = {}
    for module in iter_modules([str(Path(__file__).parent)]):
        if module.name not in ("notation", "network", "training"):  # those build on this one
            found |= kinds_in(import_module(f".{module.name}", __package__))
    return dict(sorted(found.items()))


LAYERS = _kinds_in_this_folder()
"""A new layer needs only its file."""


def format_layer(layer: Layer) -> str:
    """The kind, the first setting, by name any others that differ, and the layers inside."""
    words, inside = [layer.kind.lower()], ""
    for position, setting in enumerate(fields(layer)):
        value = getattr(layer, setting.name)
        if setting.name == "layers" and isinstance(value, tuple):
            inside = f"({format_layers(value)})"
        elif position == 0 and isinstance(value, int | float | str):
            words.append(str(value))
        elif setting.default_factory is MISSING and value != setting.default:
            words.append(f"{setting.name}={value}")
    return " ".join(words) + inside


def format_layers(layers: Iterable[Layer]) -> str:
    return ", ".join(map(format_layer, layers))


def parse_layers(text: str, kinds: Kinds = LAYERS) -> tuple[Layer, ...]:
    """The inverse of `format_layers`. A ValueError names the layer at fault."""
    layers = []
    for number, part in enumerate(filter(str.strip, _split(text)), start=1):
        try:
            layers.append(_parse_layer(part.strip().lower(), kinds))
        except ValueError as error:
            raise ValueError(f"layer {number} ({part.strip()[:60]}): {error}") from None
    return tuple(layers)


def kinds_named(text: str) -> set[str]:
    """Without parsing it, so that the kinds need not be known."""
    return set(re.findall(r"(?:^|[,(])\s*([^\s,()]+)", text.lower()))


def _split(text: str) -> list[str]:
    """At the commas that are outside all brackets."""
    parts = [""]
    for piece in re.split("(,)", text):
        if piece == "," and parts[-1].count("(") <= parts[-1].count(")"):
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def _parse_layer(text: str, kinds: Kinds) -> Layer:
    head, bracket, inside = text.partition("(")
    if text.count("(") != text.count(")") or (bracket and not inside.endswith(")")):
        raise ValueError("its brackets do not match")
    kind, *words = head.split() or [""]
    if kind not in kinds:
        raise ValueError(f'there is no layer "{kind[:60]}"; the kinds are {", ".join(kinds)}')
    known = {setting.name.lower(): setting for setting in fields(kinds[kind]) if setting.init}
    settings: dict[str, Any] = {}
    if known.pop("layers", None):
        settings["layers"] = parse_layers(inside[:-1], kinds)
    elif bracket:
        raise ValueError(f"{kind} holds no other layers, so it takes no brackets")
    for position, word in enumerate(words):
        name, _, value = word.rpartition("=")
        name = name or ([*known][position] if position < len(known) else "")
        if name not in known or known[name].name in settings:
            raise ValueError(f"{kind} takes {', '.join(known) or 'no settings'}")
        settings[known[name].name] = _parse_value(value)
    return kinds[kind](**settings)


def _parse_value(word: str) -> object:
    for number in (int, float):
        with suppress(ValueError):
            return number(word)
    return WORDS.get(word, word)
