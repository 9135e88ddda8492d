"""The end of chapter 8: borrowing a trained network."""

import streamlit as st

from engine.lessons.borrowing import CLASSES, MOST_BLOCKS, borrowed
from engine.nn.blocks import Frozen

from ...figures.chart import chart
from ...state.choices import kept
from ..screen import explain, halves


def borrowing() -> None:
    left, right = halves("Let more of it learn. How many numbers must your photos then decide?")
    with left:
        blocks = kept(
            st.slider, "Borrowed blocks that go on learning", "learn.blocks", 0,
            min_value=0, max_value=MOST_BLOCKS,
        )  # fmt: skip
        frozen, learned, lines = borrowed(blocks)
        bars = {"type": "bar", "x": ["Frozen", "Learning"], "y": [frozen, learned]}
        bars |= {"texttemplate": "%{y:,}", "textposition": "outside", "hoverinfo": "skip"}
        axis = {"title": {"text": "Weights and biases"}, "range": [0, 1.1 * (frozen + learned)]}
        figure = {"data": [bars], "layout": {"yaxis": axis, "showlegend": False}}
        chart(figure, "borrowed", height=330, label="Frozen and learning weights")
    with right:
        explain(
            "A deep network needs a great many examples, and you may have thirty. So borrow one. "
            "MobileNet has learned from a million photos to describe any photo by 1,280 numbers, "
            "its *features*. *Freeze* it, so that it no longer changes, and train only a new last "
            f"layer, here for {CLASSES} classes. With more photos, more of it can safely learn.",
            r"Z = \text{features} \cdot W + b",
            lines, Frozen.parameters,
        )  # fmt: skip
