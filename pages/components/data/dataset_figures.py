"""A dataset as HTML and as a chart."""

from collections.abc import Sequence
from html import escape

import plotly.graph_objects as go

from engine.data.dataset import Dataset, DatasetInfo
from engine.nn.layer import Array

from ..colours import GREEN, TRAINING, VALIDATION
from ..images import gallery, headline_figures
from ..text import chart_text

PARTS = {"Training": TRAINING, "Validation": VALIDATION, "Test": GREEN}
TOO_FEW = "With so few validation images, runs keep their last epoch and are not calibrated."
SIZE = 40


def facts(info: DatasetInfo) -> str:
    height, width, channels = info.shape
    form = {
        "Classes": f"{len(info.classes):,}",
        "Pictures": f"{width}×{height} {'colour' if channels == 3 else 'grey'}",
        "Preparation": info.preparation,
    }
    sizes = {part: f"{size:,}" for part, size in zip(PARTS, info.sizes, strict=True)}
    return headline_figures(form) + headline_figures(sizes)


def class_rows(dataset: Dataset, labels: Sequence[int], each: int = 16) -> str:
    """Each class's name, count, mean image and first few pictures."""
    lines = ["<div><small>Class</small><small>Mean</small><small>Examples</small></div>"]
    for label in labels:
        rows, name = dataset.rows_of(label), dataset.info.classes[label]
        mean = gallery([dataset.mean_image(label)], [f"The mean of {name}"], size=SIZE)
        lines.append(_row(name, len(rows), mean, dataset.images[rows[:each]]))
    return f'<div class="classes" style="--size:{SIZE}px">{"".join(lines)}</div>'


def drawing_rows(piles: dict[str, Array], each: int = 26) -> str:
    """Each class's name, count and latest pictures."""
    lines = (_row(name, len(pile), "<span></span>", pile[-each:]) for name, pile in piles.items())
    return f'<div class="classes whole" style="--size:{SIZE}px">{"".join(lines)}</div>'


def counts_figure(dataset: Dataset, labels: Sequence[int]) -> go.Figure:
    """How each class is split."""
    names = [chart_text(dataset.info.classes[label][:18]) for label in labels]
    places = list(range(len(labels)))
    bars = [
        go.Bar(x=counts.tolist(), y=places, orientation="h", name=part, marker_color=colour)
        for (part, colour), counts in zip(PARTS.items(), dataset.counts[labels].T, strict=True)
    ]
    layout = {
        "barmode": "stack",
        "hovermode": "y unified",
        "legend": {"traceorder": "normal"},
        "xaxis": {"title": {"text": "Images"}, "fixedrange": True},
        "yaxis": {
            "tickvals": places,
            "ticktext": names,
            "autorange": "reversed",
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    }
    return go.Figure(bars, layout)


def _row(name: str, count: int, middle: str, images: Array) -> str:
    heading = f'<p title="{escape(name)}"><b>{escape(name)}</b><small>{count:,}</small></p>'
    return f"<div>{heading}{middle}{gallery(images, [name] * len(images), size=SIZE)}</div>"
