"""The training curves as a Plotly figure. Plain dictionaries, as this runs twice a second."""

from typing import Any

import numpy as np

from engine.nn.layer import Array
from engine.training.config import RunConfig
from engine.training.progress import Progress

from .colours import GREY, TRAINING, VALIDATION

MOST_POINTS = 300


def thin(curve: Array, keep_step: int | None = None) -> Array:
    """At most about MOST_POINTS evenly spread points, so that a long run costs no more to draw."""
    if len(curve) <= MOST_POINTS:
        return curve
    spread = np.linspace(0, len(curve) - 1, MOST_POINTS).astype(int)
    return curve[np.union1d(spread, np.flatnonzero(curve["step"] == keep_step))]


def numbers(values: Array) -> list[float | None]:
    """For JSON, which has no NaN."""
    return [float(f"{v:.5g}") if np.isfinite(v) else None for v in values.tolist()]


def log_axis(values: Array) -> dict[str, Any]:
    """Ticks at 1, 2 and 5, or as few or many as suit the range. Plotly's own would overlap."""
    shown = values[values > 0]
    if not len(shown):
        return {"type": "log", "tickformat": "~g", "dtick": "D2", "range": [-1.1, 0.4]}
    decades = np.log10(shown.max() / shown.min())
    ticks = {"dtick": "D2"} if 0.7 < decades < 3 else {"nticks": 5}
    return {"type": "log", "tickformat": "~g", **ticks}


def training_curves(curve: Array, config: RunConfig, at: Progress, revision: str) -> dict[str, Any]:
    """JCE above accuracy, with the best epoch and any changes in mid-run marked.

    Within an epoch only a sample of the validation images is scored, so that has its own line.
    """
    whole = curve["whole"] == 1
    sampled, epochs, curve = thin(curve[~whole]), thin(curve[whole], at.best_step), thin(curve)
    best = epochs[epochs["step"] == at.best_step]
    traces = []
    for measure, axis in (("jce", "y"), ("accuracy", "y2")):
        for name, points, column, style in (
            ("Training", curve, "train", _DOTTED),
            ("Validation sample", sampled, "val", _FAINT),
            ("Validation", epochs, "val", _SOLID),
            ("Best epoch" if config.keep == "best" else "Epoch kept", best, "val", _STAR),
        ):
            x, y = numbers(points["epoch"]), numbers(points[f"{column}_{measure}"])
            legend = {"name": name, "legendgroup": name, "showlegend": axis == "y"}
            lone = {"mode": "markers"} if len(y) - y.count(None) == 1 else {}  # no line would show
            style = style | lone
            traces.append({"type": "scatter", "x": x, "y": y, "yaxis": axis, **legend, **style})

    marks = [(step / at.steps_per_epoch, f"α = {rate:g}") for step, rate in config.rate_changes]
    marks += [(epoch, "new cycle") for epoch, _ in config.cycles]
    jces = np.concatenate([curve["train_jce"], curve["val_jce"]])
    layout: dict[str, Any] = {
        "margin": {"l": 66, "b": 42},
        "uirevision": revision,
        "hovermode": "x unified",
        "xaxis": {
            "title": {"text": "Epoch"},
            "anchor": "y2",
            "hoverformat": ".3~f",
            "autorangeoptions": {"include": [0, config.total_epochs]},
            **({} if len(curve) else {"range": [0, config.total_epochs]}),
        },
        "yaxis": {"title": {"text": "JCE (error)"}, "domain": [0.53, 1], **log_axis(jces)},
        "yaxis2": {
            "title": {"text": "Accuracy"},
            "domain": [0, 0.47],
            "tickformat": ".3~%",
            "hoverformat": ".2%",
            "autorangeoptions": {"minallowed": _accuracy_floor(curve), "clipmax": 1.002},
            **({} if len(curve) else {"range": [0, 1]}),
        },
        "annotations": [] if len(curve) else [_JCE_MEANING],
        "shapes": [_mark(epoch, text) for epoch, text in marks[-20:]],
    }
    for axis in ("xaxis", "yaxis", "yaxis2"):
        layout[axis]["automargin"] = False  # it draws everything twice
    return {"data": traces, "layout": layout}


_DOTTED = {"mode": "lines", "line": {"color": TRAINING, "dash": "dot"}}
_FAINT = {"mode": "lines", "line": {"color": VALIDATION, "width": 1.2}, "opacity": 0.8}
_SOLID = {"mode": "lines+markers", "line": {"color": VALIDATION}, "marker": {"size": 5}}
_JCE_MEANING = {
    "text": "JCE is the cross-entropy cost: how wrong<br>the answers are. Training brings it down.",
    **{"xref": "paper", "x": 1, "yref": "y domain", "y": 1, "yanchor": "top", "align": "right"},
    "showarrow": False,
    "font": {"size": 12},
    "opacity": 0.75,
}
_STAR = {"mode": "markers", "marker": {"symbol": "star", "size": 13, "color": VALIDATION}}


def _accuracy_floor(curve: Array) -> float:
    """Leaves out the climb from pure guessing, which would flatten all that follows."""
    later = curve[max(len(curve) // 8, 1) :] if len(curve) > 4 else curve
    values = np.concatenate([later["train_accuracy"], later["val_accuracy"]])
    lowest = np.nanmin(values, initial=1.0) if len(later) else 0.0
    return max(float(lowest - 0.3 * (1 - lowest) - 0.01), 0.0)


def _mark(epoch: float, text: str) -> dict[str, Any]:
    label = {
        "text": f" {text}",
        "textposition": "end",
        "textangle": 0,
        "xanchor": "left",
        "yanchor": "top",
    }
    line = {"color": GREY, "dash": "dash", "width": 1}
    place = {"x0": epoch, "x1": epoch, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line", "line": line, "label": label, **place}
