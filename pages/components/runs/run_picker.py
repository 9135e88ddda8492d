"""The choice of run that all pages share."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.errors import GlassnetError
from engine.nn.layer import Array
from engine.runs import control
from engine.runs.run import Run
from engine.runs.store import all_runs, create_run, delete_run
from engine.training.config import RunConfig
from engine.training.presets import preset

from .. import navigation
from ..faults import fragment
from ..state import address
from ..state.clicks import action_button
from ..state.widget_keys import showing
from ..text import plain
from .still_training import queue_note


def pick_run(title_row: DeltaGenerator) -> Run | None:
    """Draws the list of runs. Without a choice, the newest run is chosen.

    If the chosen run has gone it says so, and gives None: no other run takes its place unasked.
    """
    runs = {run.id: run for run in all_runs()}
    if runs:
        st.session_state["had-runs"] = True
    elif address.chosen_run_id() and "had-runs" not in st.session_state:
        address.choose_run_id("")  # someone else's link, whose settings are what it is for
    if runs and not address.chosen_run_id():
        address.choose_run_id(next(iter(runs)))
    chosen, labels = address.chosen_run_id(), run_labels(list(runs.values()))
    if runs:
        # The browser knows a choice by its label, so a renamed run needs a new widget.
        name, shown = f"run-picker-{labels.get(chosen)}", chosen if chosen in runs else None
        title_row.selectbox(
            "Run",
            labels,
            list(labels).index(chosen) if chosen in runs else None,
            format_func=labels.__getitem__,
            **showing(name, shown, lambda picked: address.choose_run_id(picked or chosen)),
            placeholder="Choose a run",
            label_visibility="collapsed",
            width=280,
        )
    if chosen and chosen not in runs:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning("This run has been deleted, or was made on another computer.")
            label = "Open the newest run" if runs else "Dismiss"
            st.button(label, "leave-deleted-run", on_click=address.choose_run_id, args=[""])
    with suppress(GlassnetError):  # a damaged run is for the page to explain
        if chosen in runs and (changes := runs[chosen].layer_changes):
            st.warning(plain(changes), icon=":material/difference:")
    return runs.get(chosen)


def run_labels(runs: list[Run]) -> dict[str, str]:
    """Each id's name, with the id added where a name is used twice."""
    labels: dict[str, str] = {}
    taken = set()
    for run in runs:
        name = run.name
        labels[run.id] = f"{name} ({run.id})" if name in taken else name
        taken.add(name)
    return labels


def pick_run_with_weights(title_row: DeltaGenerator) -> Run | None:
    """`pick_run`, for pages that need weights. Where there are none, it says what to do."""
    run = pick_run(title_row)
    if run is None:
        if all_runs():
            return None
        st.info("There is no trained network yet. The default one takes 10 to 20 seconds.")
        if action_button("Train the default network", type="primary", icon=":material/play_arrow:"):
            begin(preset())
            st.rerun()
    elif run.state().model_step is not None:
        return run
    elif run.state().active:
        fragment(_wait_for_weights, every=0.3)(run)
    else:
        st.info("This run has no weights, because its training never began.")
        if st.button("Go to Train", type="primary"):
            navigation.go("train")
    return None


def begin(
    config: RunConfig,
    name: str | None = None,
    *,
    one_epoch: bool = False,
    weights: Array | None = None,
) -> Run:
    """Makes a run, starts it, and chooses it."""
    choose = address.run_chooser()
    run = create_run(config, name, weights=weights)
    try:
        control.start(run, one_epoch=one_epoch)
    except Exception:
        delete_run(run)
        raise
    choose(run.id)
    return run


def _wait_for_weights(run: Run) -> None:
    if not run.exists or (state := run.state()).model_step is not None or not state.active:
        st.rerun()
    st.info(queue_note(run) or "This run is about to start training.", icon="spinner")
