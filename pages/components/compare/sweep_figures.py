"""A sweep's leaderboard and parallel coordinates, and the rate finder's curve."""

from math import log10
from typing import Any

import numpy as np

from engine.sweeps.space import TITLES, choice_of
from engine.sweeps.sweep import SweepPlan, Trial, best, ranked
from engine.training.rate_finder import RateCurve

from ..figures.colours import BLUE, GREY, ORANGE
from ..figures.curves import numbers
from ..text import chart_text
from .comparison_figures import in_percent

MOST_LINES, MOST_TICKS = 150, 8


def leaderboard(plan: SweepPlan, trials: list[Trial]) -> list[dict[str, Any]]:
    """The test score is left out, so that nobody chooses by it."""
    return [
        {
            "Name": trial.run.name,
            "Status": trial.status,
            "Validation": in_percent(trial.state.val_accuracy),
            **{
                TITLES[name]: plan.space[name][at]
                for name, at in choice_of(plan.base, plan.space, trial.config).items()
            },
            "Seconds": trial.state.train_seconds,
        }
        for trial in ranked(trials)
    ]


def parallel_coordinates(plan: SweepPlan, trials: list[Trial]) -> dict[str, Any]:
    """A line for each trial, through its settings to its validation accuracy.

    Plain lines, because Plotly's own kind needs WebGL. Better trials are stronger.
    """
    shown, winner = ranked(trials)[:MOST_LINES], best(trials)
    scores = [t.state.val_accuracy or 0 for t in shown if t.status == "finished"]
    low, high = min(scores, default=0.0), max(scores, default=1.0)
    low = max(low, high - 10 * (high - float(np.median(scores or [0]))) - 0.01)  # past outliers
    low = min(low, high - 0.001)
    last, traces = len(plan.space), []
    for rank, trial in reversed(list(enumerate(shown))):
        choice, accuracy = choice_of(plan.base, plan.space, trial.config), trial.state.val_accuracy
        y = [_height(at, len(plan.space[name])) for name, at in choice.items()]
        if trial.status == "finished":
            y.append(max(((accuracy or 0) - low) / (high - low), -0.06))
            line = {"color": ORANGE, "width": 4} if trial is winner else {"color": BLUE, "width": 2}
        else:
            line = {"color": GREY, "width": 1.5, "dash": "dot"}
        text = f"{chart_text(trial.run.name)}<br>{trial.status}"
        text += "" if accuracy is None else f", {accuracy:.2%}"
        strength = 1 - 0.7 * (rank / len(shown)) ** 0.6
        look = {"line": line, "marker": {"size": 6}, "opacity": strength, "mode": "lines+markers"}
        traces.append({"type": "scatter", "y": y, "hoverinfo": "text", "text": text, **look})

    ticks = [
        (x, _height(at, len(values)), f"{values[at]:.10g}")
        for x, values in enumerate(plan.space.values())
        for at in range(0, len(values), -(-len(values) // MOST_TICKS))
    ]
    ticks += [(last, y, f"{low + y * (high - low):.2%}") for y in (0, 0.25, 0.5, 0.75, 1) if scores]
    titles = [*(TITLES[name].replace(" ", "<br>", 1) for name in plan.space), "Validation"]
    layout = {
        "showlegend": False,
        "margin": {"l": 48, "r": 48, "t": 20},
        "xaxis": {
            **{"tickvals": list(range(last + 1)), "ticktext": titles, "tickangle": 0},
            **{"range": [-0.02 * last, 1.02 * last], "fixedrange": True, "gridwidth": 2},
            "zeroline": False,
        },
        "yaxis": {"visible": False, "range": [-0.1, 1.07], "fixedrange": True},
        "annotations": [
            {"x": x, "y": y, "text": text, "showarrow": False, "font": {"size": 12}}
            | (
                {"xanchor": "left", "xshift": 5}
                if x == last
                else {"xanchor": "right", "xshift": -5}
            )
            for x, y, text in ticks
        ],
    }
    return {"data": traces, "layout": layout}


def _height(position: int, count: int) -> float:
    return position / (count - 1) if count > 1 else 0.5


def rate_figure(curve: RateCurve) -> dict[str, Any]:
    line = {"x": numbers(curve.rates), "y": numbers(curve.jce), "line": {"color": BLUE}}
    hover = {"hovertemplate": "α = %{x:.2~g}, JCE %{y:.3f}<extra></extra>"}
    layout: dict[str, Any] = {
        "showlegend": False,
        "uirevision": curve.suggestion,
        "xaxis": {
            "title": {"text": "Learning rate α"},
            "type": "log",
            "dtick": 1,
            "tickformat": "~g",
        },
        "yaxis": {"title": {"text": "Training JCE"}, "rangemode": "tozero", "ticksuffix": "  "},
    }
    if rate := curve.suggestion:
        place = {"x0": rate, "x1": rate, "y0": 0, "y1": 1, "yref": "paper"}
        layout["shapes"] = [{"type": "line", "line": {"color": ORANGE, "dash": "dash"}, **place}]
        note = {"text": f"α = {rate:g}", "showarrow": False, "yanchor": "bottom"}
        layout["annotations"] = [{"x": log10(rate), "y": 1, "yref": "paper", **note}]
    return {"data": [{"type": "scatter", "mode": "lines", **line, **hover}], "layout": layout}
