"""Ready-made recipes, one TOML file each, and config files that build on them."""

import json
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ...errors import GlassnetError
from ..config import RunConfig

PURPOSES = {
    "handwriting": "Read my digits",
    "quick-cnn": "Fastest result",
    "fashion-cnn": "Recognise clothes",
    "photos": "Recognise my photos",
    "resnet": "Deep, with shortcuts",
    "linear": "Simplest possible",
    "mlp": "Plain layers of units",
    "classic-mlp": "The textbook way",
    "lenet": "A famous classic",
    "keras-convnet": "Match Keras",
}
"""Why a newcomer would choose each preset."""
PRESETS = tuple(PURPOSES)
DEFAULT_PRESET = PRESETS[0]


def preset(name: str = DEFAULT_PRESET, /, **changes: Any) -> RunConfig:
    """A preset's settings, with any changes: `preset("lenet", epochs=2)`."""
    return RunConfig().replace(preset=name, **_recipe(name)["settings"]).replace(**changes)


def summary(name: str) -> str:
    return str(_recipe(name)["summary"])


def read_config(path: Path, base: str | None = None) -> RunConfig:
    """A JSON object of settings, over the preset `base` or the one that it names, if any."""
    try:
        settings = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise GlassnetError(f"{path} is not a JSON config file: {error}.") from None
    if not isinstance(settings, dict):
        raise GlassnetError(f'{path} should hold settings in braces, like {{"epochs": 3}}.')
    base = base or settings.get("preset")
    return (preset(str(base)) if base else RunConfig()).replace(**settings)


@cache
def _recipe(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise GlassnetError(f'There is no preset "{name}". Choose from {", ".join(PRESETS)}.')
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text("utf-8"))
