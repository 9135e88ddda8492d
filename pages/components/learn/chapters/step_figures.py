"""The picture for each stage of the training step."""

from typing import Any

import numpy as np

from engine.lessons.step import Step
from engine.nn.layer import Array

from ...figures.colours import BLUE, GREY, ORANGE
from ...figures.images import gallery, signed_tiles, weight_tiles
from ..number_grid import in_a_row, number_grid, titled
from .step_stages import Slide

SHOWN = 6
HIDDEN_GRID = (15, 20)
CLASS_TABLES = {
    "y": "y for the first 6 pictures",
    "A2": "A2 for the first 6 pictures. The right class is boxed.",
    "δ2": "δ2 × 100 for the first 6 pictures. The right class is boxed.",
}


def stage_picture(step: Step, shows: str) -> str:
    images, arrays = step.images[:SHOWN], step.arrays
    if shows in CLASS_TABLES:
        values = arrays[shows][:SHOWN] * (100 if shows == "δ2" else 1)
        table = number_grid(values, arrays["y"], digits=2, columns=step.model.classes, heads=images)
        return titled(CLASS_TABLES[shows], table)
    if shows == "surprise":
        surprises = step.surprises[:SHOWN]
        values = np.stack([np.exp(-surprises), surprises], axis=1)
        table = number_grid(values, digits=2, columns=["Probability", "Surprise"], heads=images)
        mean = f'<div class="answer"><strong>{step.jce:.3f}</strong></div>'
        return in_a_row(titled("The right class", table), "→", titled("JCE of all 100", mean))
    if shows == "dW1":
        tiles = weight_tiles(arrays[shows], step.images.shape[1:], most=24)
        return _tiles(tiles, "dW1 for 24 of the 300 units, each laid out as a picture")
    if shows == "dW2":
        tiles = arrays[shows].T.reshape(-1, *HIDDEN_GRID)
        return _tiles(tiles, "dW2: a tile for each class in turn, with a dot for each hidden unit")
    tiles = arrays[shows][:SHOWN].reshape(-1, *HIDDEN_GRID)
    title = f"{shows}: a tile for each of them, with a dot for each of the 300 hidden units"
    return titled("The first 6 pictures", gallery(images)) + "<br>" + _tiles(tiles, title)


def _tiles(tiles: Array, title: str) -> str:
    return titled(title, signed_tiles(tiles, title, aspect=3, height=210))


def small_arrays(step: Step, stage: Slide, alpha: float) -> str:
    """Every number that the stage uses or makes. After the update, the new weights."""
    arrays, new = (step.parameters_after(alpha), "new ") if stage.needs_rate else (step.arrays, "")
    names = list(arrays) if new else stage.arrays.split()
    return in_a_row(
        *(titled(new + name, number_grid(np.atleast_2d(arrays[name]))) for name in names)
    )


def after_figure(step: Step, alpha: float) -> dict[str, Any]:
    """JCE after one step, against the learning rate."""
    rates, after = list(step.jce_after), list(step.jce_after.values())
    lines = [
        {"name": "Before", "y": [step.jce] * len(rates), "line": {"color": GREY, "dash": "dash"}},
        {"name": "After one step", "y": after, "line": {"color": BLUE}},
    ]
    traces = [{"type": "scatter", "mode": "lines", "x": rates, **line} for line in lines]
    dot = {"name": "Your α", "mode": "markers", "marker": {"color": ORANGE, "size": 13}}
    traces.append({"type": "scatter", "x": [alpha], "y": [step.jce_after[alpha]], **dot})
    layout = {
        "xaxis": {"title": {"text": "Learning rate α"}, "type": "log", "tickvals": rates},
        "yaxis": {"title": {"text": "JCE"}, "hoverformat": ".3f"},
    }
    return {"data": traces, "layout": layout}
