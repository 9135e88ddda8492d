"""The confusion matrix, beside the examples in the chosen part of it."""

import numpy as np
import streamlit as st

from engine.data.dataset import Dataset
from engine.explain.evaluation import Evaluation
from engine.nn.layer import Array

from ..figures.chart import chart
from ..figures.images import gallery
from ..rows.figures import row_table
from ..state import address
from ..state.choices import kept
from ..state.clicks import new_click
from ..text import plain
from .score_figures import MOST_CLASSES, ROOMY_CLASSES, confusion_matrix, short

HEIGHT, TALL = 430, 620
PAGE = 24
CHOICES = {"evaluate.class": "True class", "evaluate.answer": "Read as"}


def confusion(result: Evaluation, dataset: Dataset) -> None:
    """Classes are chosen by name, so a choice means the same in any run that has them."""
    classes = result.classes
    if (click := new_click("confusion")) and max(click["customdata"]) < len(classes):
        _choose(*(classes[index] for index in click["customdata"]))
    left, right = st.columns(2, gap="medium")
    with right.container(horizontal=True, vertical_alignment="bottom"):
        names = [
            kept(
                st.selectbox, title, name, None, options=classes, placeholder="Any",
                on_change=_first_page,
            )
            for name, title in CHOICES.items()
        ]  # fmt: skip
        st.button("All mistakes", on_click=_choose, disabled=names == [None, None])
    label, answer = (None if name is None else classes.index(name) for name in names)
    with left:
        figure = confusion_matrix(result, label, answer)
        height = HEIGHT if len(classes) <= ROOMY_CLASSES else TALL
        chart(figure, "confusion", height=height, label="Confusion matrix", clickable=True)
        note = f"Click a cell to see its {dataset.info.example}s."
        if len(classes) > MOST_CLASSES:
            note += f" These are the {MOST_CLASSES} classes, of {len(classes):,}, in most mistakes."
        st.caption(note)
    with right:
        _examples(result, dataset, result.find(label, answer), *names)


def _choose(label: str | None = None, answer: str | None = None) -> None:
    for name, value in zip(CHOICES, (label, answer), strict=True):
        address.choose(name, value)
    _first_page()


def _first_page() -> None:
    address.choose("evaluate.page", 1)


def _examples(
    result: Evaluation, dataset: Dataset, places: Array, label: str | None, answer: str | None
) -> None:
    one_cell, total = None not in (label, answer), len(places)
    text = f"{total or 'No'} " if total < 2 else f"{total:,} "
    text += (dataset.info.example if one_cell else "mistake") + "s" * (total != 1)
    text += "" if label is None else f" {'of' if one_cell else 'on'} {plain(label)}"
    text += "" if answer is None else f" read as {plain(answer)}"
    with st.container(horizontal=True, vertical_alignment="center"):
        caption, page = st.empty(), 1
        if total > PAGE:
            page = kept(
                st.number_input, "Page", "evaluate.page", 1, min_value=1,
                max_value=-(-total // PAGE), label_visibility="collapsed", width=130,
            )  # fmt: skip
    first = (page - 1) * PAGE
    places = places[first : first + PAGE]
    text += ", the surest first." if total > 1 else "."
    if total > PAGE:
        text += f" This page has {first + 1:,} to {first + len(places):,}."
    caption.caption(text)
    if total:
        (_images if dataset.info.has_images else _rows)(result, dataset, places, one_cell)


def _rows(result: Evaluation, dataset: Dataset, places: Array, one_cell: bool) -> None:
    names = np.array(result.classes)
    first = {
        "True class": names[result.labels[places]],
        "Read as": names[result.answers[places]],
        "Confidence": result.confidence[places],
    }
    row_table(dataset.info, dataset.images[result.rows[places]], first)
    if not one_cell:
        st.caption("If the network is very sure, the label may be wrong.")


def _images(result: Evaluation, dataset: Dataset, places: Array, one_cell: bool) -> None:
    captions = [f"{share:.0%}" for share in result.confidence[places]]
    if not one_cell:
        pairs = zip(result.labels[places], result.answers[places], captions, strict=True)
        captions = [
            f"{short(result.classes[true], 14)} → {short(result.classes[read], 14)}, {share}"
            for true, read, share in pairs
        ]
    st.html(gallery(dataset.images[result.rows[places]], captions, size=66))
    if not one_cell:
        st.caption("True class → answer, and how sure. If very sure, the label may be wrong.")
