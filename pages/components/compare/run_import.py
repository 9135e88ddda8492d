"""Taking in run files, many at once."""

from pathlib import PurePath

import streamlit as st

from engine.errors import GlassnetError
from engine.runs.archive import SUFFIX, unpack

from ..faults import guard
from ..state.clicks import action_button
from ..text import plain
from .ticks import tick


def import_button() -> None:
    if st.button("Import runs", icon=":material/upload:"):
        import_dialog()


@st.dialog("Import runs", on_dismiss="rerun")
@guard()
def import_dialog() -> None:
    files = st.file_uploader(
        f"Run files ({SUFFIX}), as the Export tab makes them", accept_multiple_files=True
    )
    named = st.checkbox("Put each file's name before its run's name", value=len(files) > 1)
    if action_button("Import", type="primary", disabled=not files):
        imported, faults = [], []
        for file in files:
            prefix = f"{PurePath(file.name).stem[:60]}: " if named else ""
            try:
                imported.append(unpack(file, file.name, prefix).id)
            except GlassnetError as error:
                faults.append(str(error))
        st.session_state["import-report"] = len(imported), faults
        if imported:
            tick(imported)
        st.rerun()


def import_report() -> None:
    """It stays until it is dismissed, so that no refused file goes unnoticed."""
    count, faults = st.session_state.get("import-report", (0, []))
    with st.container():
        if count:
            st.toast(f"Imported {count} {'run' if count == 1 else 'runs'}.")
            st.session_state["import-report"] = 0, faults
        if faults:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.error("  \n".join(map(plain, faults)), icon=":material/error:")
                st.button("Dismiss", on_click=lambda: st.session_state.pop("import-report", None))
