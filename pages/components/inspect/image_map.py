"""Images laid out by what the last hidden layer makes of them."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.explain.embedding import METHODS, embedding
from engine.explain.snapshot import Snapshot, default_part

from ..figures.chart import chart
from ..state import address
from ..state.choices import kept
from ..state.clicks import new_click
from ..text import plain
from .examples import show_examples
from .inside_figures import class_map


def image_map(snapshot: Snapshot, controls: DeltaGenerator) -> None:
    model, dataset = snapshot.run.model(snapshot.step), snapshot.run.dataset()
    example = model.info.example
    left, right = st.columns([3, 1], gap="medium")
    with controls:
        method = kept(
            st.segmented_control, "Method", "inspect.method", "PCA",
            options=METHODS, required=True, label_visibility="collapsed",
        )  # fmt: skip
    with left, st.spinner(f"Laying the {example}s out with {method}…", show_time=True):
        rows, points, answers = embedding(snapshot, method)
    if (click := new_click("map")) and click["index"] < len(rows):
        address.choose("inspect.point", click["index"] + 1)
    with right:
        title, limits = "Click a point, or give its number", {"max_value": len(rows)}
        chosen = kept(st.number_input, title, "inspect.point", 1, min_value=1, **limits) - 1
    labels, classes = dataset.labels[rows], model.classes
    with left:
        revision = f"{snapshot}{method}"
        figure = class_map(points, labels, answers != labels, classes, chosen, revision)
        chart(
            figure,
            "map",
            height=450,
            label=f"{example.title()}s by last hidden layer",
            clickable=True,
        )
    with right:
        show_examples(dataset, rows[[chosen]], size=130)
    label, answer = plain(classes[labels[chosen]]), plain(classes[answers[chosen]])
    right.markdown(f"Labelled **{label}**, read as **{answer}**.")
    hidden = any(model.network.parameters[:-1])
    own = "pixels" if model.info.has_images else "features"
    right.caption(
        f"{len(rows):,} {default_part(dataset)[0]} {example}s, close together where "
        f"{'the last hidden layer sees them as' if hidden else f'their {own} are'} alike. "
        "Crosses are mistakes."
    )
