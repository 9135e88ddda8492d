"""What can be done with the ticked runs: rename, clone, repeat and delete."""

import streamlit as st

from engine.runs.comparison import Summary
from engine.runs.run import LONGEST_NAME, Run
from engine.runs.store import delete_run
from engine.sweeps import runner
from engine.sweeps.sweep import create_repeats

from .. import address, navigation
from ..faults import guard
from ..text import csv_bytes, plain
from .comparison_figures import result_record
from .run_import import import_dialog


def run_actions(targets: list[Summary], runs: list[Summary]) -> None:
    one = targets[0] if len(targets) == 1 else None
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        name = plain(one.name[:40]) if one else f"{len(targets)} runs"
        st.markdown(f"**{name}**", width="content")
        rename = st.button("Rename", icon=":material/edit:", disabled=not one)
        clone = st.button(
            "Clone", icon=":material/content_copy:", disabled=not one,
            help="Puts its settings in the Train page's sidebar.",
        )  # fmt: skip
        repeat = st.button("Repeat over seeds", icon=":material/casino:", disabled=not one)
        delete = st.button("Delete", icon=":material/delete:", disabled=not targets)
        upload = st.button("Import runs", icon=":material/upload:")
        st.download_button(
            "Table as CSV", lambda: csv_bytes(map(result_record, runs)), "runs.csv", "text/csv",
            on_click="ignore", icon=":material/download:",
        )  # fmt: skip
    if rename or repeat or delete or upload:
        st.session_state["dialog-open"] = True
    if one and clone:
        address.set_settings(one.record.config)
        navigation.go("train")
    elif one and rename:
        _rename(one.run)
    elif one and repeat:
        _repeat(one.run)
    elif delete:
        _delete([each.run for each in targets])
    elif upload:
        import_dialog()


@st.dialog("Rename", on_dismiss="rerun")
@guard()
def _rename(run: Run) -> None:
    with st.form("rename", border=False):
        name = st.text_input("New name", run.name, max_chars=LONGEST_NAME)
        if st.form_submit_button("Save", type="primary"):
            if run.folder.exists():
                run.rename(name)
            st.rerun()


@st.dialog("Repeat over seeds", on_dismiss="rerun")
@guard()
def _repeat(run: Run) -> None:
    st.write(
        "The seed decides the first weights and the order of the images. A gain that is smaller "
        "than the spread between seeds may be luck."
    )
    with st.form("repeat", border=False):
        count = st.number_input("More seeds", 1, 19, 4)
        if st.form_submit_button("Train them", type="primary"):
            runner.start(create_repeats(run, count))
            st.rerun()


@st.dialog("Delete for good?", on_dismiss="rerun")
@guard()
def _delete(runs: list[Run]) -> None:
    names = ", ".join(run.name for run in runs[:12])
    st.write(plain(names + (f" and {len(runs) - 12} more" if len(runs) > 12 else "")))
    with st.container(horizontal=True):
        if st.button(f"Delete {len(runs)} {'run' if len(runs) == 1 else 'runs'}", type="primary"):
            for run in runs:
                delete_run(run)
            st.rerun()
        if st.button("Cancel"):
            st.rerun()
