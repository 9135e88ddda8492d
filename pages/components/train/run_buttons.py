"""The buttons that start and steer a run."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs import control
from engine.runs.prints import printed
from engine.runs.run import Run
from engine.runs.state import next_rate
from engine.training.pretrained import is_pretrained
from engine.training.progress import State

from .. import navigation
from ..faults import fragment, guard
from ..runs.download import ensure_downloads, missing_weights, retried
from ..runs.run_picker import begin
from ..runs.still_training import queue_note
from ..state import address
from ..state.clicks import action_button
from .pretrained_run import features_bar, fine_tune_button, fine_tuning_verdict


def run_buttons(run: Run | None, state: State | None, can_train: bool) -> None:
    row = st.container(horizontal=True, vertical_alignment="center", gap="small")
    blocked = not can_train or bool(address.settings_fault())
    new = _press(row, "Train", "play_arrow", None, type="primary", disabled=blocked)
    with guard():
        if new or (retried() and not blocked):
            _train()
        if run is None or state is None:
            if _press(row, "Step one epoch", "skip_next", None, disabled=blocked):
                _train(one_epoch=True)
        else:
            _steer(row, run, state)
            (_more_epochs if state.status == "finished" else _learning_rate)(row, run)
            _next_steps(row, run, state)
            fine_tuning_verdict(run)
        missing_weights(address.settings())
    if run and state and state.status == "queued":
        fragment(_queued, every=1)(run)
    elif run and state and state.active and is_pretrained(run.config):
        fragment(features_bar, every=0.4)(run)
    elif run and state and run.config.user_kinds:
        fragment(_prints, every=1 if state.active else None)(run)


def _press(row: DeltaGenerator, label: str, icon: str, subject: object, **options: Any) -> bool:
    return action_button(label, subject, draw=row.button, icon=f":material/{icon}:", **options)


def _steer(row: DeltaGenerator, run: Run, state: State) -> None:
    resumable, at = not state.active and state.status != "finished", (run.id, state.step)
    if state.status == "running" and _press(row, "Pause", "pause", run.id):
        control.pause(run)
    if resumable and _press(row, "Resume", "resume", at):
        control.start(run)
        st.rerun()
    if resumable and _press(row, "Step one epoch", "skip_next", at):
        control.start(run, one_epoch=True)
        st.rerun()
    stoppable = state.active or state.status in ("paused", "interrupted")
    if stoppable and _press(row, "Stop", "stop", run.id):
        control.stop(run)
        st.rerun()


# These boxes have no limits: the browser would hold a value past them back, and send the old one.
def _more_epochs(row: DeltaGenerator, run: Run) -> None:
    with row.popover("Train more epochs", icon=":material/add:"), st.form("more", border=False):
        epochs = st.number_input("Epochs to add", value=min(run.config.epochs, 5))
        subject = run.id, run.config.total_epochs
        if action_button("Add and train", subject, draw=st.form_submit_button, type="primary"):
            with guard():
                control.start(run, more_epochs=epochs)
                st.rerun()


def _learning_rate(row: DeltaGenerator, run: Run) -> None:
    with row.popover("Learning rate", icon=":material/tune:"), st.form("rate", border=False):
        now = next_rate(run)
        rate = st.number_input("New rate for this run", value=now, step=now / 2, format="%g")
        if action_button("Change it", run.id, draw=st.form_submit_button, type="primary"):
            with guard():
                control.set_learning_rate(run, rate)
                st.toast(f"From its next step, this run learns at {rate:g}.")
                st.rerun()


def _next_steps(row: DeltaGenerator, run: Run, state: State) -> None:
    fine_tune_button(row, run)
    if state.best_step is not None:  # a link, since `go` would leave an empty sidebar behind
        row.page_link(navigation.page("predict"), label="Try it")
    if state.status == "finished" and _press(row, "Export", "download", run.id):
        from ..compare.export_panel import export_dialog  # not needed for the first paint

        export_dialog(run)


def _queued(run: Run) -> None:
    if note := queue_note(run):
        st.caption(note)


def _prints(run: Run) -> None:
    if text := printed(run):
        st.expander("What your layers printed").code(text, language=None, height=200)


def _train(one_epoch: bool = False) -> None:
    if ensure_downloads(address.settings()):
        begin(address.settings(), one_epoch=one_epoch)
        st.rerun()
