"""Rows as a table, and shares as bars."""

from collections.abc import Mapping

import plotly.graph_objects as go
import streamlit as st
from numpy.typing import ArrayLike

from engine.data.dataset import DatasetInfo
from engine.nn.layer import Array

from ..figures.colours import TRAINING
from ..text import chart_text

MOST_COLUMNS = 100


def row_table(info: DatasetInfo, rows: Array, first: Mapping[str, ArrayLike]) -> None:
    """Encoded rows as they were written, after the columns `first`."""
    from engine.data.encoding import decode  # pandas is slow to import

    table = decode(info.row_columns[:MOST_COLUMNS], rows)
    for place, (name, cells) in enumerate(first.items()):
        table.insert(place, name + " " * (name in table), cells)
    formats = {
        name: st.column_config.NumberColumn(format="%.12g") for name in table.select_dtypes(float)
    }
    formats["Confidence"] = st.column_config.NumberColumn(format="percent")
    st.dataframe(table, hide_index=True, column_config=formats)


def share_bars(
    shares: dict[str, float], title: str, limits: list[float] | None = None
) -> go.Figure:
    """A bar for each name, from the top down."""
    places = list(range(len(shares)))
    bars = go.Bar(
        x=list(shares.values()), y=places, orientation="h", marker_color=TRAINING,
        texttemplate="%{x:.1%}", textposition="outside", cliponaxis=False, hoverinfo="skip",
    )  # fmt: skip
    layout = {
        "showlegend": False,
        "margin": {"r": 48},
        "xaxis": {
            "title": {"text": title},
            "tickformat": ".0%",
            "range": limits,
            "fixedrange": True,
        },
        "yaxis": {
            "tickvals": places,
            "ticktext": [chart_text(name[:40]) for name in shares],
            "autorange": "reversed",
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    }
    return go.Figure(bars, layout)
