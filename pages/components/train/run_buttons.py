"""The buttons that start and steer a run."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs import control
from engine.runs.run import Run
from engine.training.progress import State

from .. import address, navigation
from ..download import ensure_dataset, retried
from ..faults import guard
from ..run_picker import begin


def run_buttons(run: Run | None, state: State | None, can_train: bool) -> None:
    row = st.container(horizontal=True, vertical_alignment="center", gap="small")
    new = row.button("Train", type="primary", icon=":material/play_arrow:", disabled=not can_train)
    with guard():
        if new or retried():
            _train()
        if run is None or state is None:
            if _press(row, "Step one epoch", "skip_next", disabled=not can_train):
                _train(one_epoch=True)
        elif _steer(row, run, state):
            st.rerun()
    row.space("stretch")
    row.toggle("Edit layers", key="editing", persist_state="session")


def _press(row: DeltaGenerator, label: str, icon: str, disabled: bool = False) -> bool:
    return row.button(label, icon=f":material/{icon}:", disabled=disabled)


def _steer(row: DeltaGenerator, run: Run, state: State) -> bool:
    """Whether something was started."""
    resumable = not state.active and state.status != "finished"
    if state.status == "running" and _press(row, "Pause", "pause"):
        control.pause(run)
    if resumable and _press(row, "Resume", "resume"):
        control.start(run)
        return True
    if resumable and _press(row, "Step one epoch", "skip_next"):
        control.start(run, one_epoch=True)
        return True
    stoppable = state.active or state.status in ("paused", "interrupted")
    if stoppable and _press(row, "Stop", "stop"):
        control.stop(run)
        return not state.active
    if state.status == "finished":
        with row.popover("Train more epochs", icon=":material/add:"), st.form("more", border=False):
            epochs = st.number_input("Epochs to add", 1, 100_000, min(run.config.epochs, 5))
            if st.form_submit_button("Add and train", type="primary"):
                control.add_epochs(run, epochs)
                control.start(run)
                return True
    else:
        with row.popover("Learning rate", icon=":material/tune:"), st.form("rate", border=False):
            current = run.config.rate_at(state.step)
            rate = st.number_input("New rate for this run", 0.0, None, current, current / 2, "%g")
            if st.form_submit_button("Change it", type="primary"):
                control.set_learning_rate(run, rate)
                st.toast(f"From its next step, this run learns at {rate:g}.")
    if state.best_step is not None:  # a link, since `go` would leave an empty sidebar behind
        row.page_link(navigation.page("predict"), label="Try it")
    return False


def _train(one_epoch: bool = False) -> None:
    if ensure_dataset(address.settings().dataset):
        begin(address.settings(), one_epoch=one_epoch)
        st.rerun()
