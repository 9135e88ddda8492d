"""What can be done with the ticked runs: rename, clone, repeat, race and delete."""

from typing import Any

import streamlit as st

from engine.runs.comparison import Summary
from engine.runs.run import LONGEST_NAME, Run
from engine.runs.store import built_on, delete_run
from engine.sweeps import runner
from engine.sweeps.sweep import create_repeats

from .. import navigation
from ..faults import guard
from ..state import address
from ..state.clicks import action_button
from ..text import csv_bytes, plain
from .comparison_figures import result_record
from .race_dialog import race_dialog
from .run_import import import_dialog
from .ticks import tick, ticked_ids


def run_actions(targets: list[Summary], runs: list[Summary]) -> None:
    one = targets[0] if len(targets) == 1 else None

    def press(label: str, icon: str, usable: object = one, **options: Any) -> bool:
        ids = [each.run.id for each in targets]
        return action_button(label, ids, icon=f":material/{icon}:", disabled=not usable, **options)

    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        name = plain(one.name[:40]) if one else f"{len(targets) or 'No'} runs"
        st.markdown(f"**{name}**", width="content")
        rename = press("Rename", "edit")
        clone = press("Clone", "content_copy", help="Puts its settings in Train's sidebar.")
        repeat = press("Repeat over seeds", "casino")
        race = press("Race TensorFlow", "flag")
        delete = press("Delete", "delete", targets)
        upload = st.button("Import runs", icon=":material/upload:")
        st.download_button(
            "Table as CSV", lambda: csv_bytes(map(result_record, runs)), "runs.csv", "text/csv",
            on_click="ignore", icon=":material/download:",
        )  # fmt: skip
    if rename or repeat or race or delete or upload:
        st.session_state["dialog-open"] = True
    if one and clone:
        address.set_settings(one.record.config)
        navigation.go("train")
    elif one and rename:
        _rename(one.run)
    elif one and repeat:
        _repeat(one.run)
    elif one and race:
        race_dialog(one.run)
    elif delete:
        _delete([each.run for each in targets])
    elif upload:
        import_dialog()


@st.dialog("Rename", on_dismiss="rerun")
@guard()
def _rename(run: Run) -> None:
    with st.form("rename", border=False):
        name = st.text_input("New name", run.name, max_chars=LONGEST_NAME)
        save = st.form_submit_button("Save", type="primary")
    if save:
        run.rename(name)
        st.rerun()


@st.dialog("Repeat over seeds", on_dismiss="rerun")
@guard()
def _repeat(run: Run) -> None:
    st.write(
        "The seed decides the first weights and the order of the examples. A gain that is smaller "
        "than the spread between seeds may be luck."
    )
    with st.form("repeat", border=False):
        count = st.number_input("More seeds", value=4)
        begin = action_button("Train them", run.id, draw=st.form_submit_button, type="primary")
    if begin:
        runner.start(create_repeats(run, count))
        tick([])  # so that the new seeds join its curve
        address.choose_run_id(run.id)
        st.rerun()


@st.dialog("Delete for good?", on_dismiss="rerun")
@guard()
def _delete(runs: list[Run]) -> None:
    st.write(_names(runs))
    if dependants := built_on(runs):
        st.warning(
            f"These started from layers that would be deleted: {_names(dependants)}. They will "
            "still predict and resume, but can no longer be cloned or repeated."
        )
    with st.container(horizontal=True):
        label = f"Delete {len(runs)} {'run' if len(runs) == 1 else 'runs'}"
        if action_button(label, [run.id for run in runs], type="primary"):
            delete_runs(runs)
        if action_button("Cancel"):
            st.rerun()


def delete_runs(runs: list[Run]) -> None:
    """Then redraws the page, with another run chosen if need be."""
    for run in runs:
        delete_run(run)
    gone = {run.id for run in runs}
    if address.chosen_run_id() in gone:
        address.choose_run_id("")
    tick([each for each in ticked_ids() if each not in gone])
    st.rerun()


def _names(runs: list[Run]) -> str:
    names = ", ".join(run.name for run in runs[:12])
    return plain(names + (f" and {len(runs) - 12} more" if len(runs) > 12 else ""))
