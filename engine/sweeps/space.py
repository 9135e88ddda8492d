"""The settings that a sweep varies. Each has a ladder of round values, which a trial picks from."""

from dataclasses import replace
from itertools import product
from math import isfinite, prod

import numpy as np

from ..errors import GlassnetError
from ..nn.blocks import Residual
from ..nn.layer import Layer
from ..nn.notation import format_layers, parse_layers
from ..training.config import RunConfig
from ..training.user_layers import layer_kinds

Space = dict[str, tuple[float, ...]]
"""Each setting's values, rising."""
Choice = dict[str, int]
"""A position among each setting's values."""


def _decades(first: int, last: int, steps: tuple[float, ...]) -> tuple[float, ...]:
    return (*(float(f"{s}e{power}") for power in range(first, last) for s in steps), 10.0**last)


LADDERS: Space = {
    "learning_rate": _decades(-5, 1, (1, 1.5, 2, 3, 5, 7)),
    "width": (0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 8),
    "batch_size": tuple(2**power for power in range(2, 13)),
    "l2": (0, *_decades(-6, -1, (1, 3))),
    "epochs": (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 40, 60, 100),
}
"""`width` multiplies the units or filters of every hidden layer."""
TITLES = {name: field.title or name for name, field in RunConfig.model_fields.items()}
TITLES["width"] = "Layer sizes ×"
REACH = {"learning_rate": 5, "width": 2, "batch_size": 3, "l2": 10, "epochs": 2}
"""By default, a search goes this many times above and below a setting's present value."""


def present(config: RunConfig, name: str) -> float:
    return 1 if name == "width" else float(getattr(config, name))


def ladder(config: RunConfig, name: str) -> tuple[float, ...]:
    if name not in LADDERS:
        raise GlassnetError(f'A sweep cannot vary "{name}". Choose from {", ".join(LADDERS)}.')
    return tuple(sorted({*LADDERS[name], present(config, name)}))


def usual_values(config: RunConfig, name: str) -> tuple[float, ...]:
    rungs, now = ladder(config, name), present(config, name)
    low, high = (now / REACH[name], now * REACH[name]) if now else (0, 1e-3)
    return tuple(value for value in rungs if low * 0.999 <= value <= high * 1.001)


def can_vary(config: RunConfig) -> list[str]:
    """Layer sizes are fixed where there are none, or where the layers come from another run."""
    fixed = config.start_from or widened(config.layers, 2) == config.layers
    return [name for name in LADDERS if not (name == "width" and fixed)]


def usual_space(config: RunConfig) -> Space:
    return {name: usual_values(config, name) for name in can_vary(config) if name != "epochs"}


def parse_axis(config: RunConfig, text: str) -> Space:
    """From "l2", "l2=0:0.01" or "l2=0,0.001,0.01"."""
    name, _, given = text.partition("=")
    name = name.strip().lower().replace("-", "_")
    rungs = ladder(config, name)
    if not given:
        return {name: usual_values(config, name)}
    try:
        values = sorted(map(float, given.split(":", 1) if ":" in given else given.split(",")))
    except ValueError:
        raise GlassnetError(f'Give {name} as LOW:HIGH or as A,B,C, not "{given}".') from None
    between = [value for value in rungs if ":" in given and values[0] < value < values[-1]]
    return {name: tuple(sorted({*values, *between}))}


def widened(layers: str, factor: float) -> str:
    def scale(layer: Layer) -> Layer:
        if name := layer.width_field:
            return replace(layer, **{name: max(round(getattr(layer, name) * factor), 1)})
        if isinstance(layer, Residual):  # its inner layers must keep up with those before it
            return replace(layer, layers=tuple(map(scale, layer.inner)))
        return layer

    if not (isfinite(factor) and factor > 0):
        raise GlassnetError(f"width: should be greater than 0, not {factor:g}.")
    try:
        return format_layers(map(scale, parse_layers(layers, layer_kinds())))
    except (ValueError, OverflowError) as error:
        raise GlassnetError(f"With layer sizes × {factor:g}, {error}.") from None


def configure(base: RunConfig, space: Space, choice: Choice) -> RunConfig:
    values = {name: space[name][position] for name, position in choice.items()}
    return base.replace(layers=widened(base.layers, values.pop("width", 1)), **values)


def choice_of(base: RunConfig, space: Space, config: RunConfig) -> Choice:
    """The inverse of `configure`. For other settings, the nearest values."""
    choice = {}
    for name, values in space.items():
        if name == "width":
            misses = [(widened(base.layers, v) != config.layers, abs(v - 1)) for v in values]
        else:
            misses = [(False, abs(value - present(config, name))) for value in values]
        choice[name] = misses.index(min(misses))
    return choice


def size(space: Space) -> int:
    return prod(map(len, space.values()))


def coarsened(space: Space, most: int) -> Space:
    """Evenly spread values of each setting, with at most `most` combinations in all."""
    counts = {name: len(values) for name, values in space.items()}
    while prod(counts.values()) > most:
        counts[max(reversed(counts), key=counts.__getitem__)] -= 1
    coarse = {}
    for name, values in space.items():
        last = len(values) - 1
        spread = np.linspace(0, last, counts[name]) if counts[name] > 1 else [last / 2]
        coarse[name] = tuple(values[round(position)] for position in spread)
    return coarse


def grid(space: Space) -> list[Choice]:
    positions = product(*(range(len(values)) for values in space.values()))
    return [dict(zip(space, each, strict=True)) for each in positions]
