"""Uploaded pictures: one gets the full answer, and many get a table as well."""

import secrets
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.data.forms import holds_photos
from engine.errors import GlassnetError
from engine.predict.answers import classify, read_number
from engine.predict.tables import is_table
from engine.runs.run import Run
from engine.training.model import Model

from ..faults import guard
from ..figures.images import thumbnail_uri
from ..inputs.table_answers import table_answers
from ..state import address
from ..state.clicks import action_button
from ..state.removal import put_back_button, removed
from ..text import csv_bytes, plain
from .answer import show_reading
from .photo import sample_photo


def uploads(run: Run, number: bool) -> None:
    left, right = st.container(key="stacks").columns([2, 3], gap="large")
    below, files = st.container(), _files()
    with left:
        # The uploader forgets its files when it is not drawn, so it only hands them over.
        key = f"uploader-{st.session_state.get('upload-batches', 0)}"
        # No filter by suffix: a file is judged by what is in it, and gets its own message.
        st.file_uploader(
            "Pictures: PNG, JPEG, WebP, HEIC, BMP, GIF or TIFF",
            accept_multiple_files=True,
            key=key,
            on_change=_receive,
            args=[key],
        )
        chosen = files[0] if files else None
        if len(files) > 1:
            chosen = files[_table(run, files, number)]
        with st.container(horizontal=True, vertical_alignment="center"):
            if chosen:
                _remove_button(f"Remove {plain(chosen.name)}", [chosen])
            if len(files) > 1:
                _remove_button("Remove all", list(files))
            put_back_button("uploads")
    with right, guard():
        if chosen and is_table((chosen.name, chosen.getvalue())):
            table_answers(run, chosen)
        elif not chosen and holds_photos(run.record.dataset) and (sample := sample_photo(run)):
            left.caption(plain(f"{sample[1]} Upload your own, one or many."))
            show_reading(run, sample[0], number, "", below=below)
        else:
            hint = "Upload one picture or many, or a CSV table of pixels."
            show_reading(run, chosen.getvalue() if chosen else None, number, hint, below=below)


def _files() -> list[UploadedFile]:
    """The latest batch first."""
    if "uploaded" not in st.session_state:
        token = str(address.choice("predict.uploads") or secrets.token_hex(8))
        st.session_state["uploaded"] = token, _files_of_visit(token)
    files: list[UploadedFile] = st.session_state["uploaded"][1]
    return files


@st.cache_resource(max_entries=4, ttl="1d", show_spinner=False)
def _files_of_visit(token: str) -> list[UploadedFile]:
    """A reload starts a new session, which finds its files by the token in its address."""
    return []


def _receive(key: str) -> None:
    state, files = st.session_state, _files()
    known = {file.file_id for file in files}
    files[:0] = [file for file in state[key] if file.file_id not in known]
    state["upload-batches"] = state.get("upload-batches", 0) + 1
    address.choose("predict.uploads", state["uploaded"][0])


def _remove_button(label: str, unwanted: list[UploadedFile]) -> None:
    ids, files = [file.file_id for file in unwanted], _files()
    if action_button(label, ids, type="tertiary", icon=":material/close:"):
        files[:] = [file for file in files if file.file_id not in ids]

        def put_back() -> None:
            files[:0] = unwanted

        removed("uploads", put_back)
        st.rerun()


def _table(run: Run, files: list[UploadedFile], number: bool) -> int:
    """Returns the row to look at."""
    model, about = run.model(), (run.id, run.state().model_step, number)
    known, rows = st.session_state.get("upload-rows", {}), {}
    bar = st.empty()
    for done, file in enumerate(list(files)):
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
        key=f"upload-table-{files[0].file_id}-{len(files)}",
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
    try:
        if is_table((file.name, file.getvalue())):
            return row | {"note": "A table: pick this row for its answers."}
        if number:
            read = read_number(model, file.getvalue())
            note = "" if read.sure else "not sure"
            return row | {"answer": read.text, "confidence": read.confidence, "note": note}
        answer = classify(model, file.getvalue())
    except GlassnetError as error:
        return row | {"note": str(error)}
    row |= {"answer": answer.label, "confidence": answer.confidence}
    row |= {"note": "" if answer.sure else "not sure", "seen": thumbnail_uri(answer.pixels)}
    return row | {f"p({name})": share for name, share in answer.probabilities.items()}
