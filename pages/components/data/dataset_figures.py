"""A dataset as HTML and as a chart."""

from collections.abc import Sequence
from html import escape

import numpy as np
import plotly.graph_objects as go
from PIL import Image

from engine.data.dataset import Dataset, DatasetInfo
from engine.nn.layer import Array

from ..figures.colours import GREEN, TRAINING, VALIDATION
from ..figures.images import gallery, headline_figures
from ..text import chart_text

PARTS = {"Training": TRAINING, "Validation": VALIDATION, "Test": GREEN}
TOO_FEW = "With so few validation {}s, runs keep their last epoch and are not calibrated."
SIZE, MOST_LISTED = 40, 300


def facts(info: DatasetInfo) -> str:
    form = {"Classes": f"{len(info.classes):,}"}
    if info.has_images:
        height, width, channels = info.shape
        form["Pictures"] = f"{width}×{height} {'colour' if channels == 3 else 'grey'}"
        form["Preparation"] = info.preparation
    else:
        form |= {"Columns": f"{len(info.row_columns):,}", "Inputs": f"{info.shape[0]:,}"}
    sizes = {part: f"{size:,}" for part, size in zip(PARTS, info.sizes, strict=True)}
    return headline_figures(form) + headline_figures(sizes)


def class_list(dataset: Dataset) -> str:
    """Names and counts alone, wrapping."""
    classes, counts = dataset.info.classes, dataset.counts[:MOST_LISTED].sum(axis=1)
    items = [
        f"<li>{escape(name)} <small>×{count:,}</small></li>"
        for name, count in zip(classes, counts, strict=False)
    ]
    items += [f"<li>and {len(classes) - MOST_LISTED:,} more</li>"] * (len(classes) > MOST_LISTED)
    return f'<ul class="class-list" tabindex="0" aria-label="Classes">{"".join(items)}</ul>'


def class_rows(dataset: Dataset, labels: Sequence[int], each: int = 16) -> str:
    """Each class's name, count, mean image and first few pictures."""
    lines = ["<div><small>Class</small><small>Mean</small><small>Examples</small></div>"]
    for label in labels:
        rows, name = dataset.rows_of(label), dataset.info.classes[label]
        mean = thumbnails(dataset.mean_image(label)[None], [0])
        examples = thumbnails(dataset.images, rows[:each])
        lines.append(
            f"<div><p><b>{escape(name)}</b><small>{len(rows):,}</small></p>"
            f"{gallery(mean, [f'The mean of {name}'], size=SIZE)}"
            f"{gallery(examples, [name] * len(examples), size=SIZE)}</div>"
        )
    return f'<div class="classes" style="--size:{SIZE}px">{"".join(lines)}</div>'


def thumbnails(images: Array, rows: Sequence[int] | Array) -> list[Array]:
    """No larger than a screen can show them."""
    factor = -(-max(images.shape[1:3]) // (2 * SIZE))
    return [np.asarray(Image.fromarray(_flat(images[row])).reduce(factor)) for row in rows]


def counts_figure(dataset: Dataset, labels: Sequence[int]) -> go.Figure:
    """How each class is split."""
    names = [chart_text(_short(dataset.info.classes[label])) for label in labels]
    places = list(range(len(labels)))
    bars = [
        go.Bar(x=counts.tolist(), y=places, orientation="h", name=part, marker_color=colour)
        for (part, colour), counts in zip(PARTS.items(), dataset.counts[labels].T, strict=True)
    ]
    layout = {
        "barmode": "stack",
        "hovermode": "y unified",
        "legend": {"traceorder": "normal"},
        "xaxis": {"title": {"text": f"{dataset.info.example.title()}s"}, "fixedrange": True},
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


def _short(name: str) -> str:
    """Long names often differ only at one end."""
    return name if len(name) <= 19 else f"{name[:9]}…{name[-9:]}"


def _flat(image: Array) -> Array:
    return image[..., 0] if image.shape[2] == 1 else image
