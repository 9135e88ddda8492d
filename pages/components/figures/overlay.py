"""Several runs' curves in one figure."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from engine.nn.layer import Array

from ..text import chart_text
from .colours import SERIES
from .curves import log_axis, numbers, thin

MEASURES = {
    "val_accuracy": "Validation accuracy",
    "val_jce": "Validation JCE",
    "train_accuracy": "Training accuracy",
    "train_jce": "Training JCE",
}
AXES = {"epoch": "Epoch", "seconds": "Seconds of training"}
ENOUGH_EPOCHS = 5
MOST_ABOVE = 6
BESIDE = {"orientation": "v", "x": 1.01, "yanchor": "top"}
"""A longer legend stands beside the curves, and scrolls."""
DASHES = ("solid", "dash", "dot", "dashdot")


def overlay(
    series: Mapping[str, Array | list[Array]],
    measure: str = "val_accuracy",
    x: Literal["epoch", "seconds"] = "epoch",
) -> dict[str, Any]:
    """A line for each curve. A list of curves becomes their mean, in a band from worst to best."""
    traces: list[dict[str, Any]] = []
    seen, later = [np.zeros(0)], [np.zeros(0)]
    for index, (label, given) in enumerate(series.items()):
        whole = given if isinstance(given, list) else [given]
        by_epoch = all(_has_enough_epochs(curve) for curve in whole)
        curves = [thin(_alike(curve, measure, by_epoch)) for curve in whole]
        xs, ys = _aligned(curves, measure, x)
        colour, name = SERIES[index % len(SERIES)], chart_text(label)
        common = {"type": "scatter", "mode": "lines", "legendgroup": name, "x": numbers(xs)}
        if len(ys) > 1:
            edge = common | {"line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"}
            band = {"fill": "tonexty", "fillcolor": f"{colour}38"}
            traces += [edge | {"y": numbers(ys.min(0))}, edge | band | {"y": numbers(ys.max(0))}]
        line = {"color": colour, "dash": DASHES[index % len(DASHES)]}
        dot = {"mode": "markers", "marker": {"color": colour}} if len(xs) == 1 else {}
        traces.append(common | {"y": numbers(ys.mean(0)), "name": name, "line": line} | dot)
        seen.append(ys.ravel())
        if not by_epoch and measure.startswith("val"):
            at, ends = _aligned([curve[curve["whole"] == 1] for curve in whole], measure, x)
            dots = {"mode": "markers", "marker": {"color": colour}, "showlegend": False}
            points = {"x": numbers(at), "y": numbers(ends.mean(0)), "name": f"{name}, all images"}
            traces += [common | dots | points] if len(at) else []
            seen.append(ends.ravel())
            later.append(ends.ravel())
        later.append(ys[:, len(xs) // 8 + (len(xs) > 2) :].ravel())

    if measure.endswith("jce"):
        scale = log_axis(np.concatenate(seen))
    else:  # the climb from pure guessing would flatten all that follows
        lowest = float(np.concatenate(later).min(initial=1.0))
        limits = {"minallowed": max(lowest - 0.3 * (1 - lowest) - 0.01, 0), "clipmax": 1.002}
        scale = {"tickformat": ".3~%", "hoverformat": ".2%", "autorangeoptions": limits}
    layout = {
        "uirevision": f"{measure} {x} {list(series)}",
        "showlegend": True,
        "legend": BESIDE if len(series) > MOST_ABOVE else {},
        "hovermode": "closest" if len(series) > MOST_ABOVE else "x unified",
        "hoverlabel": {"namelength": 50},
        "xaxis": {"title": {"text": AXES[x]}, "hoverformat": ".3~f", "rangemode": "tozero"},
        "yaxis": {"title": {"text": MEASURES[measure]}, **scale},
    }
    return {"data": traces, "layout": layout}


def _has_enough_epochs(curve: Array) -> bool:
    ends = int((curve["whole"] == 1).sum())
    return ends >= max(min(ENOUGH_EPOCHS, len(curve) - ends), 1)


def _alike(curve: Array, measure: str, by_epoch: bool) -> Array:
    """The points that one line may join.

    Ends of epochs score all validation images, and points between them only a sample.
    """
    if not by_epoch and not measure.startswith("val"):
        return curve
    return np.compress((curve["whole"] == 1) == by_epoch, curve)


def _aligned(curves: list[Array], measure: str, x: str) -> tuple[Array, Array]:
    """Positions, and each curve's values there (curves, positions), as far as all have come."""
    known = [curve[np.isfinite(curve[measure])] for curve in curves]
    known = [curve for curve in known if len(curve)]
    if not known:
        return np.zeros(0), np.zeros((1, 0))
    xs = min(known, key=lambda curve: curve[x][-1])[x]
    return xs, np.array([np.interp(xs, curve[x], curve[measure]) for curve in known])
