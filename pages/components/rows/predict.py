"""Predict, for a run on a table or on points: a form with one row, or a whole file."""

from functools import partial
from hashlib import sha256

import streamlit as st

from engine.data.columns import Column
from engine.data.dataset import DatasetInfo
from engine.predict.tables import answer_row
from engine.runs.run import Run

from ..figures.chart import chart
from ..figures.images import headline_figures
from ..figures.plane import plane
from ..inputs.table_answers import table_answers
from ..state.choices import kept
from ..text import percent, plain
from .figures import share_bars

SOURCES = {"One row": "edit_note", "A file": "upload"}
MOST_FIELDS, MOST_BARS = 60, 10


def show(run: Run) -> None:
    info = run.record.dataset
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        source = kept(
            st.segmented_control, "Source", "predict.rows",
            "One row" if len(info.row_columns) <= MOST_FIELDS else "A file",
            options=list(SOURCES), required=True, label_visibility="collapsed",
            format_func=lambda name: f":material/{SOURCES[name]}: {name}",
        )  # fmt: skip
        st.caption(f"Using {run.weights_in_use()}.")
    (_form if source == "One row" else _file)(run)


def _form(run: Run) -> None:
    info = run.record.dataset
    left, right = st.columns(2, gap="large")
    with left:
        with st.container(horizontal=True):
            row = {column.name: _field(column) for column in info.row_columns}
        answers = answer_row(model := run.model(), row)
        if info.points:
            plane("row-plane", model, None, marked=answers.images[0], on_click=partial(_move, info))
            st.caption("Click in the plane, or type a point.")
        else:
            st.caption("Change any value, and the answer follows. An empty field counts as a gap.")
    answer = next(answers.rows())
    with right:
        title = info.label_column or "Class"
        verdict = answer["label"] if answer["sure"] else f"Not sure: perhaps {answer['label']}"
        st.html(headline_figures({title: verdict, "Confidence": percent(answer["confidence"], 1)}))
        if answer["note"]:
            st.caption(plain(answer["note"]))
        likeliest = sorted(answer["probabilities"].items(), key=lambda item: -item[1])[:MOST_BARS]
        shares = {
            name: answer["probabilities"][name] for name in info.classes if name in dict(likeliest)
        }
        figure = share_bars(shares, "Probability", [0, 1.1])
        chart(figure, "row-shares", height=90 + 34 * len(shares), label="Probability of each class")


def _field(column: Column) -> float | str | None:
    """It starts at the column's typical value, and keeps its own among runs with that column."""
    key = _key(column)
    if column.categories:
        first = column.categories.index(str(column.fill))
        return st.selectbox(plain(column.name), column.categories, first, key=key, width=190)
    # A field of text takes numbers of any size and precision, and can be emptied.
    st.session_state.setdefault(key, f"{column.fill:.12g}")
    return st.text_input(plain(column.name), key=key, width=190)


def _key(column: Column) -> str:
    return "field-" + sha256(repr(column).encode()).hexdigest()[:16]


def _move(info: DatasetInfo, *point: float) -> None:
    for column, value in zip(info.row_columns, point, strict=True):
        st.session_state[_key(column)] = f"{value:.2f}"


def _file(run: Run) -> None:
    names = [column.name for column in run.record.dataset.row_columns]
    left, right = st.columns([1, 2], gap="large")
    file = left.file_uploader("A table", label_visibility="collapsed")
    listed = ", ".join(names[:20]) + f" and {len(names) - 20:,} more" * (len(names) > 20)
    left.caption(plain(f"A table with these columns, in any order: {listed}. Others are ignored."))
    if file:
        with right:
            table_answers(run, file)
