"""Glassnet's engine. docs/python.md describes the names offered here."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that helper processes start without the libraries they do not need.
_HOMES = {
    "GlassnetError": "errors",
    "Layer": "nn.layer",
    "Parameter": "nn.layer",
    "Context": "nn.layer",
    "load_dataset": "data.catalog",
    "import_dataset": "data.importers",
    "Framing": "pictures",
    "open_picture": "pictures.open",
    "prepare": "pictures.prepare",
    "RunConfig": "training.config",
    "preset": "training.presets",
    "Trainer": "training.trainer",
    "Model": "training.model",
    "classify": "predict.answers",
    "read_number": "predict.answers",
    "create_run": "runs.store",
    "find_run": "runs.store",
    "list_runs": "runs.store",
    "train": "runs.worker",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
