"""Answering every row of an uploaded table of pixels, with a CSV to download."""

from itertools import islice

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.predict.tables import answer_table
from engine.runs.run import Run

from .images import gallery
from .text import plain

SHOWN = 40
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp932", "cp850", "gbk", "cp949", "big5", "cp1251")


def table_options(key: str) -> tuple[str | None, str]:
    """The label column and the encoding."""
    with st.popover("Labels and encoding", icon=":material/table:"):
        column = st.text_input(
            "Label column",
            key=f"{key}-column",
            placeholder="Found by itself",
            help="Of a table: its name, its number from 1, first or last.",
        )
        encoding = st.selectbox(
            "Text encoding",
            ENCODINGS,
            key=f"{key}-encoding",
            accept_new_options=True,
            help="Of a table, or of the names in a zip. Japanese Excel saves as cp932.",
        )
    return column.strip() or None, encoding


def table_answers(
    run: Run, file: UploadedFile, options: tuple[str | None, str] | None = None
) -> None:
    """For a file that `engine.predict.tables.is_table`. It asks for `options` if not given."""
    column, encoding = options or table_options("answers")
    key = (file.file_id, run.id, run.state().model_step, column, encoding)
    if st.session_state.get("table-answers", [None])[0] != key:
        with st.spinner("Answering each row"):
            upload = (file.name, file.getvalue())
            answers = answer_table(run.model(), upload, label_column=column, encoding=encoding)
        captions = [row["label"] + "?" * (not row["sure"]) for row in islice(answers.rows(), SHOWN)]
        pictures = gallery(answers.images[:SHOWN], captions, size=48)
        st.session_state["table-answers"] = (key, len(answers.images), pictures, answers.csv())
    _, count, pictures, csv = st.session_state["table-answers"]
    st.caption(plain(f'"{run.name}" answered {count:,} rows. It is not sure of those with a "?".'))
    st.html(pictures)
    st.download_button(
        "Download the answers", csv, "answers.csv", "text/csv", on_click="ignore", type="primary"
    )
