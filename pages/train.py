"""Train: set the hyperparameters, press Train, and watch."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.nn.network import Network
from engine.runs.run import Run
from engine.training.progress import State
from pages.components import address, navigation
from pages.components.faults import guard
from pages.components.run_picker import pick_run
from pages.components.text import plain
from pages.components.train.diagnosis import diagnosis
from pages.components.train.layer_editor import diagram, layer_editor, planned_network
from pages.components.train.live_run import live_run, preview
from pages.components.train.run_buttons import run_buttons
from pages.components.train.sidebar import sidebar

NOTES = {
    "interrupted": "This run was interrupted. Resume carries on from its last checkpoint.",
}


def render(title_row: DeltaGenerator) -> None:
    sidebar()
    run, state = pick_run(title_row), None
    # Each optional part has its container, so that the chart keeps its place, and its zoom.
    with st.container(), guard():
        state = run.state() if run and run.record else None
    planned = planned_network()
    with st.container():
        run_buttons(run, state, can_train=isinstance(planned, Network))
        if st.session_state["editing"] or not isinstance(planned, Network):
            with st.container(border=True):
                layer_editor(planned)
        elif state is None:
            st.write("Press **Train** to teach this network to tell the pictures apart.")
            st.html(diagram(planned))
    if run and state:
        _show(run, state)
    else:
        preview(address.settings())


def _show(run: Run, state: State) -> None:
    with (notes := st.container()):
        if message := state.message or NOTES.get(state.status):
            bad = state.status in ("diverged", "failed")
            (st.error if bad else st.info)(plain(message))
    live_run(run, state, st.session_state.get("as-change", False))
    with st.container(horizontal=True, vertical_alignment="center"):
        if state.model_step is not None and not state.active:
            st.caption(
                f"Predictions and the test score use {run.weights_in_use()}.", width="stretch"
            )
        st.toggle(
            "Show weights as change since the start", key="as-change", persist_state="session"
        )
    if not state.active:
        with notes, guard():  # last, as it can take a moment the first time
            diagnosis(run)


if __name__ == "__main__":
    navigation.main()
