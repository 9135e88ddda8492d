"""The Inspect page's charts and pictures, from plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.nn.layer import Array, Shape

from ..figures.colours import BLUE, GREY, SERIES
from ..figures.curves import log_axis, numbers
from ..figures.images import diverging, gallery, signed_tiles, weight_tiles
from ..text import chart_text

Figure = dict[str, Any]
DASHES = ("solid", "dash", "dot", "dashdot")


def weights_picture(
    W: Array, picture: Shape | None, names: Sequence[str], height: int
) -> tuple[str, str]:
    """HTML, and how to read it. `picture` is what a dense layer sees, if it sees the pixels."""
    units, aspect = W.shape[-1], 330 / height
    if W.ndim == 4 and W.shape[:2] == (1, 1):  # a dense layer, used at every pixel
        W = W[0, 0]
    if W.ndim == 4 and W.shape[2] > 1 and units > 1:
        grid = W.transpose(2, 3, 0, 1)[:12, :24]
        tiles, aspect = grid.reshape(-1, *W.shape[:2]), grid.shape[1] / len(grid)
        note = (
            f"A column for each filter{_some(grid.shape[1], units)}, and a row for each channel "
            f"that it reads{_some(len(grid), W.shape[2])}."
        )
    elif W.ndim in (3, 4):
        kernels = W.reshape(*W.shape[:2], -1)
        tiles = kernels[..., :128].transpose(2, 0, 1)
        note = f"Each tile is a kernel that slides along{_some(len(tiles), kernels.shape[2])}."
    elif picture:
        tiles = weight_tiles(W, picture, most=max(1, 48 // picture[2]))
        note = f"Weights laid out like the picture{_some(len(tiles) // picture[2], units)}."
        if picture[2] == 3:
            note += " A unit has three tiles: red, green and blue."
        elif len(names) == len(tiles) <= 12:
            limit = float(abs(tiles).max())
            scale = f" Blue is negative and orange positive, up to ±{limit:.2g}."
            return gallery(diverging(tiles, limit), names, size=60), note + scale
    elif units == 1:
        tiles = W.reshape(-1, 1, 1)[:1200] * np.ones((4, 4))
        note = f"A square for the weight of each number that it reads{_some(len(tiles), W.size)}."
    else:
        matrix = W.reshape(-1, units).T
        tiles = matrix[None, :128, :256]
        note = (
            f"A row for each unit{_some(tiles.shape[1], units)}, and a column for each number "
            f"that it reads{_some(tiles.shape[2], matrix.shape[1])}."
        )
    return signed_tiles(tiles, note, aspect=aspect, height=height), note


def _some(shown: int, total: int) -> str:
    return f" (the first {shown:,} of {total:,})" if shown < total else ""


def histograms(series: Mapping[str, tuple[Array, Array]], title: str = "Weight") -> Figure:
    """Earliest first: dotted grey for the start, then ever stronger blue."""
    traces = []
    for place, (name, (middles, density)) in enumerate(series.items(), start=1):
        first, last = place == 1, place == len(series)
        line = {"color": BLUE, "width": 2.5 if last else 1.5}
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": name,
                "x": numbers(middles),
                "y": numbers(density),
                "line": {"color": GREY, "dash": "dot"} if first and not last else line,
                "opacity": 1 if first else place / len(series),
                "showlegend": first or last,
            }
        )
    # Weights that began at 0 are one spike, which would flatten all that came after.
    tallest = {"clipmax": 4 * float(list(series.values())[-1][1].max())}
    y_axis = {"title": {"text": "Density"}, "rangemode": "tozero", "autorangeoptions": tallest}
    return {"data": traces, "layout": {"xaxis": {"title": {"text": title}}, "yaxis": y_axis}}


def over_time(epochs: Array, series: Mapping[str, Array], *, share: bool = False) -> Figure:
    """A line for each layer: shares from 0 to 100%, or sizes on a log scale."""
    traces = [
        {
            "type": "scatter",
            "mode": "lines" if len(epochs) > 2 else "lines+markers",
            "name": name,
            "x": numbers(epochs),
            "y": numbers(values if share else np.where(values > 0, values, np.nan)),
            "line": {"dash": DASHES[place % len(DASHES)]},
        }
        for place, (name, values) in enumerate(series.items())
    ]
    shares = {"range": [-0.03, 1.03], "tickformat": ".0%"}
    layout = {
        "showlegend": True,
        "legend": {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"},
        "margin": {"t": 10},
        "hovermode": "x unified",
        "xaxis": {"title": {"text": "Epoch"}, "hoverformat": ".2~f"},
        "yaxis": shares if share else log_axis(np.concatenate(list(series.values()))),
    }
    return {"data": traces, "layout": layout}


def class_map(
    points: Array, labels: Array, wrong: Array, classes: Sequence[str], chosen: int, revision: str
) -> Figure:
    """Crosses are mistakes. Each class's name stands at its middle, so colour is never needed."""
    names = [chart_text(name) for name in classes]
    x, y = points.T
    ring = {"symbol": "circle-open", "size": 20, "color": GREY, "line": {"width": 3}}
    marker = {
        "color": [SERIES[label % len(SERIES)] for label in labels],
        "symbol": np.where(wrong, "x", "circle").tolist(),
        "size": np.where(wrong, 9, 7).tolist(),
        "opacity": 0.8,
        "line": {"width": 0},
    }
    dots = {"x": numbers(x), "y": numbers(y), "marker": marker, "hoverinfo": "text"}
    dots["text"] = [names[label] for label in labels]
    around = {"x": numbers(x[[chosen]]), "y": numbers(y[[chosen]]), "hoverinfo": "skip"}
    tags = [
        {
            "x": float(np.median(x[labels == label])),
            "y": float(np.median(y[labels == label])),
            "text": f"<b>{chart_text(classes[label][:20])}</b>",
            "showarrow": False,
            "font": {"size": 15},
            "bordercolor": SERIES[label % len(SERIES)],
            "borderwidth": 2,
        }
        for label in np.unique(labels)[:30]
    ]
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    layout = {"xaxis": bare, "yaxis": bare, "annotations": tags, "showlegend": False}
    scatter = {"type": "scatter", "mode": "markers"}
    return {
        "data": [scatter | dots, scatter | around | {"marker": ring}],
        "layout": layout | {"uirevision": revision, "hovermode": "closest", "margin": {"t": 10}},
    }
