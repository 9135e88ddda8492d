"""Answering every row of an uploaded table, with a CSV to download."""

from dataclasses import replace
from itertools import islice

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.predict.tables import TableAnswers, answer_table
from engine.runs.run import Run

from ..figures.images import gallery
from ..rows.figures import row_table
from ..text import plain

SHOWN, ROWS_SHOWN = 40, 1000
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp932", "cp850", "gbk", "cp949", "big5", "cp1251")


def table_options(key: str, labels: bool = True) -> tuple[str | None, str]:
    """The label column and the encoding."""
    with st.popover("Labels and encoding" if labels else "Encoding", icon=":material/table:"):
        column = labels and st.text_input(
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
    return (column or "").strip() or None, encoding


def table_answers(
    run: Run, file: UploadedFile, options: tuple[str | None, str] | None = None
) -> None:
    """For a file that `engine.predict.tables.is_table`. It asks for `options` if not given."""
    column, encoding = options or table_options("answers", run.record.dataset.has_images)
    key = (file.file_id, run.id, run.state().model_step, column, encoding)
    if st.session_state.get("table-answers", [None])[0] != key:
        with st.spinner("Answering each row"):
            upload = (file.name, file.getvalue())
            answers = answer_table(run.model(), upload, label_column=column, encoding=encoding)
        first = replace(answers, images=answers.images[:ROWS_SHOWN].copy())
        st.session_state["table-answers"] = (key, first, answers.csv())
    _, answers, csv = st.session_state["table-answers"]
    count = len(answers.probabilities)
    said = f'"{run.name}" answered {count:,} row{"s" * (count > 1)}.'
    st.caption(plain(f'{said} It is not sure of those with a "?".'))
    _first_answers(answers)
    st.download_button(
        "Download the answers", csv, "answers.csv", "text/csv", on_click="ignore", type="primary"
    )


def _first_answers(answers: TableAnswers) -> None:
    info = answers.model.info
    rows = list(islice(answers.rows(), SHOWN if info.has_images else ROWS_SHOWN))
    captions = [row["label"] + "?" * (not row["sure"]) for row in rows]
    if info.has_images:
        st.html(gallery(answers.images[:SHOWN], captions, size=48))
        return
    first = {"Row": [row["row"] for row in rows], "Answer": captions}
    row_table(info, answers.images, first | {"Confidence": [row["confidence"] for row in rows]})
    if answers.notes:
        count, notes = len(answers.notes), islice(answers.notes.items(), ROWS_SHOWN)
        with st.expander(
            f"Notes on {count:,} row{'s' * (count > 1)}", count <= 5, icon=":material/info:"
        ):
            st.dataframe([{"Row": row + 1, "Note": note} for row, note in notes])
