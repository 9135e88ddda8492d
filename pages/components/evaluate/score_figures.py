"""The Evaluate page's charts, from plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.explain.evaluation import Evaluation, Reliability, interval
from engine.explain.published import Published
from engine.nn.layer import Array

from ..figures.colours import BLUE, GREY, ORANGE
from ..figures.curves import numbers
from ..text import chart_text

Figure = dict[str, Any]
MOST_CLASSES, ROOMY_CLASSES = 30, 15
CELLS = (
    (0, "rgba(43, 131, 214, 0.55)"),
    (0.499, "rgba(43, 131, 214, 0.1)"),
    (0.5, "rgba(138, 147, 160, 0.1)"),
    (0.501, "rgba(232, 125, 8, 0.1)"),
    (1, "rgba(232, 125, 8, 0.75)"),
)
"""From −1 to 1. The page shows through, so they suit either theme, and its text can be read."""
SHARES = {"range": [-0.02, 1.03], "tickformat": ".0%", "hoverformat": ".1%"}


def short(name: str, length: int = 24) -> str:
    """Cut in the middle, since long names often differ only at one end."""
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def confusion_matrix(
    result: Evaluation, label: int | None = None, answer: int | None = None
) -> Figure:
    """Right answers in blue and mistakes in orange, each on its own scale, or mistakes would be
    too faint to see. A cell's customdata is (true class, answer). The choice is boxed."""
    chosen = [each for each in (label, answer) if each is not None]
    shown = result.most_confused(MOST_CLASSES, chosen).tolist()
    counts, right = result.confusion(np.array(shown)), np.eye(len(shown), dtype=bool)
    largest = np.where(right, counts[right].max(), counts[~right].max()).clip(1)
    names = [chart_text(short(result.classes[i])) for i in shown]
    heatmap = {
        "type": "heatmap",
        "z": (np.where(right, -1, 1) * np.sqrt(counts / largest)).round(3).tolist(),
        "zmin": -1,
        "zmax": 1,
        "colorscale": CELLS,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "text": np.where(counts > 0, counts.astype(str), "").tolist(),
        "texttemplate": "%{text}",
        "customdata": [[[row, column] for column in shown] for row in shown],
        "hovertext": [
            [f"{true} read as {read}: {n:,}" for read, n in zip(names, row, strict=True)]
            for true, row in zip(names, counts, strict=True)
        ],
        "hoverinfo": "text",
    }
    axis = {"tickvals": list(range(len(shown))), "ticktext": names, "fixedrange": True}
    axis |= {"showgrid": False, "zeroline": False, "ticklabeloverflow": "allow"}
    axis["tickfont"] = {"size": 13 if len(shown) <= ROOMY_CLASSES else 11}
    layout: Figure = {
        "xaxis": axis
        | {"title": {"text": "The network's answer"}, "autotickangles": [0, -40, -90]},
        "yaxis": axis | {"title": {"text": "True class"}, "autorange": "reversed"},
        "margin": {"t": 10},
        "shapes": [],
    }
    if chosen:
        (y0, y1), (x0, x1) = (
            (0, len(shown) - 1) if each is None else (shown.index(each),) * 2
            for each in (label, answer)
        )
        box = {"x0": x0 - 0.5, "x1": x1 + 0.5, "y0": y0 - 0.5, "y1": y1 + 0.5}
        layout["shapes"] = [{"type": "rect", "line": {"width": 3}, **box}]
    return {"data": [heatmap], "layout": layout}


def calibration_plot(calibrated: Reliability, raw: Reliability | None) -> Figure:
    def trace(name: str, bins: Reliability, colour: str, symbol: str) -> Figure:
        return {
            "type": "scatter",
            "name": name,
            "x": numbers(bins.confidence),
            "y": numbers(bins.accuracy),
            "mode": "lines+markers",
            "marker": {"color": colour, "symbol": symbol, "size": 9},
            "customdata": bins.counts.tolist(),
            "hovertemplate": "%{x} sure, %{y} right, of %{customdata:,} answers<extra></extra>",
        }

    ideal = {"type": "scatter", "x": [0, 1], "y": [0, 1], "mode": "lines", "name": "Ideal"}
    traces = [ideal | {"line": {"color": GREY, "dash": "dash"}, "hoverinfo": "skip"}]
    if raw:
        traces.append(trace("Before calibration", raw, ORANGE, "diamond"))
    shares, counts = calibrated.accuracy, calibrated.counts
    ranges = np.array([interval(round(p * n), n) for p, n in zip(shares, counts, strict=True)])
    whiskers = {"error_y": _whiskers(shares, ranges)}
    traces.append(trace("As it predicts", calibrated, BLUE, "circle") | whiskers)
    layout = {
        "xaxis": SHARES | {"title": {"text": "How sure it says it is"}},
        "yaxis": SHARES | {"title": {"text": "How often it is right"}},
    }
    return {"data": traces, "layout": layout}


def beside_published(
    name: str, accuracy: float, bounds: tuple[float, float], published: Sequence[Published]
) -> Figure:
    rows = sorted([*((p.accuracy, p.method) for p in published), (accuracy, "")])
    own = rows.index((accuracy, ""))
    others = [place for place in range(len(rows)) if place != own]
    dots = {"type": "scatter", "mode": "markers+text", "textposition": "top center"}
    dots |= {"texttemplate": "%{x:.2~%}", "hoverinfo": "skip"}
    theirs = {"x": [rows[i][0] for i in others], "y": others, "marker": {"color": GREY, "size": 11}}
    ours = {
        "x": [accuracy],
        "y": [own],
        "marker": {"color": BLUE, "size": 14, "symbol": "diamond"},
        "error_x": _whiskers(np.array([accuracy]), np.array([bounds])),
    }
    names = [method or f"<b>{chart_text(name[:40])}</b>" for _, method in rows]
    places = {"tickvals": list(range(len(rows))), "range": [-0.6, len(rows) - 0.3]}
    layout = {
        "showlegend": False,
        "xaxis": {"title": {"text": "Accuracy"}, "tickformat": ".1~%"},
        "yaxis": {**places, "ticktext": names, "zeroline": False},
    }
    return {"data": [dots | theirs, dots | ours], "layout": layout}


def _whiskers(values: Array, bounds: Array) -> Figure:
    above, below = numbers(bounds[:, 1] - values), numbers(values - bounds[:, 0])
    return {"array": above, "arrayminus": below, "color": BLUE, "thickness": 1}


def robustness_plot(title: str, amounts: Array, runs: Mapping[str, Sequence[float]]) -> Figure:
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": chart_text(name),
            "x": amounts.tolist(),
            "y": numbers(np.array(accuracies)),
            "marker": {"symbol": symbol, "size": 8},
        }
        for (name, accuracies), symbol in zip(runs.items(), ("circle", "diamond"), strict=False)
    ]
    layout = {
        "showlegend": True,
        "hovermode": "x unified",
        "xaxis": {"title": {"text": title}},
        "yaxis": SHARES | {"title": {"text": "Accuracy"}},
    }
    return {"data": traces, "layout": layout}
