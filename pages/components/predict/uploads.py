"""Uploaded pictures: one gets the full answer, and many get a table as well."""

from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.errors import GlassnetError
from engine.predict.answers import classify, read_number
from engine.predict.tables import is_table
from engine.runs.run import Run
from engine.training.model import Model

from ..images import data_uri
from ..table_answers import table_answers
from ..text import csv_bytes
from .answer import show_reading


def uploads(run: Run, number: bool) -> None:
    left, right = st.columns([2, 3], gap="large")
    # No filter by suffix: a file is judged by what is in it, and gets its own message.
    files = left.file_uploader(
        "Pictures: PNG, JPEG, WebP, HEIC, BMP, GIF or TIFF",
        accept_multiple_files=True,
        key="uploads",
    )
    chosen = files[0] if files else None
    if len(files) > 1:
        with left:
            chosen = files[_table(run, files, number)]
    with right:
        if chosen and is_table(chosen.name):
            table_answers(run, chosen)
        else:
            hint = "Upload one picture or many, or a CSV table of pixels."
            show_reading(run, chosen.getvalue() if chosen else None, number, hint)


def _table(run: Run, files: list[UploadedFile], number: bool) -> int:
    """Returns the row to look at."""
    model, about = run.model(), (run.id, run.state().model_step, number)
    known, rows = st.session_state.get("upload-rows", {}), {}
    bar = st.empty()
    for done, file in enumerate(files):
        key = (file.file_id, about)
        if key not in known:
            bar.progress(done / len(files), f"Reading picture {done + 1} of {len(files)}")
        rows[key] = known.get(key) or _row(model, file, number)
    bar.empty()
    st.session_state["upload-rows"] = rows
    table = list(rows.values())
    picked = st.dataframe(
        [
            {name: row.get(name) for name in ("seen", "file", "answer", "confidence", "note")}
            for row in table
        ],
        column_config={
            "seen": st.column_config.ImageColumn("Seen", width=44),
            "file": "File",
            "answer": "Answer",
            "confidence": st.column_config.NumberColumn("Likely", format="percent"),
            "note": "Note",
        },
        placeholder="",
        height=min(36 * len(table) + 38, 260),
        on_select="rerun",
        selection_mode="single-row-required",
    )
    saved = [{name: value for name, value in row.items() if name != "seen"} for row in table]
    st.download_button(
        "Download as CSV", lambda: csv_bytes(saved), "answers.csv", "text/csv", on_click="ignore"
    )
    return min([*picked.selection.rows, 0][0], len(files) - 1)


def _row(model: Model, file: UploadedFile, number: bool) -> dict[str, Any]:
    row: dict[str, Any] = {"file": file.name, "answer": None, "confidence": None}
    if is_table(file.name):
        return row | {"note": "A table: pick this row for its answers."}
    try:
        if number:
            read = read_number(model, file.getvalue())
            note = "" if read.sure else "not sure"
            return row | {"answer": read.text, "confidence": read.confidence, "note": note}
        answer = classify(model, file.getvalue())
    except GlassnetError as error:
        return row | {"note": str(error)}
    row |= {"answer": answer.label, "confidence": answer.confidence}
    row |= {"note": "" if answer.sure else "not sure", "seen": data_uri(answer.pixels)}
    return row | {f"p({name})": share for name, share in answer.probabilities.items()}
