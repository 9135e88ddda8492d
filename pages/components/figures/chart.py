"""Plotly charts that update in place.

st.plotly_chart mounts itself anew when its data changes, so it flickers and forgets zoom and
legend choices. This calls Plotly.react instead, and takes its colours from the page's theme.
"""

from pathlib import Path
from typing import Any

import plotly.io
from plotly.graph_objects import Figure

from ..assets import served, web_component
from .colours import SERIES

plotly.io.templates.default = "none"  # a named one costs 16 ms a figure; web/chart.js has ours
_chart = web_component("chart", isolate_styles=False)


def chart(
    figure: Figure | dict[str, Any],
    key: str,
    *,
    height: int = 320,
    label: str = "Chart",
    clickable: bool = False,
) -> dict[str, Any] | None:
    """Zoom and legend choices last until `layout.uirevision` changes. `label` is read aloud.

    A clickable chart returns the last point clicked: trace, index, x, y and customdata.
    """
    folder = served(Path(plotly.__file__).parent / "package_data")  # so it needs no network
    data = {
        "figure": plotly.io.to_json(figure, validate=False),
        "script": f"{folder}/plotly.min.js",
        "colours": SERIES,
        "height": height,
        "label": label,
        "clickable": clickable,
    }
    clicked: dict[str, Any] | None = _chart(
        key=key, data=data, height=height, on_clicked_change=lambda: None
    ).clicked
    return clicked
