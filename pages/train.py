"""Train: set the hyperparameters, press Train, and watch."""

import streamlit as st

from engine.nn.network import Network
from engine.runs.progress import State
from engine.runs.run import Run
from pages.components import navigation
from pages.components.faults import guard
from pages.components.layer_editor import diagram, layer_editor, planned_network
from pages.components.live_run import live_run
from pages.components.run_buttons import run_buttons
from pages.components.run_picker import heading
from pages.components.sidebar import sidebar
from pages.components.text import plain

NOTES = {
    "interrupted": "This run was interrupted. Resume carries on from its last checkpoint.",
}


def render() -> None:
    sidebar()
    run, state = heading("Train"), None
    with st.container(), guard():
        state = run.state() if run and run.record else None
    planned = planned_network()
    works = isinstance(planned, Network)
    with st.container():
        run_buttons(run, state, can_train=works)
        title = "Layers of the next run: " + (
            f"{planned.trainable:,} parameters"
            if isinstance(planned, Network)
            else "one cannot work"
        )
        if not works:
            st.error(plain(planned), icon=":material/error:")
    if run and state:
        _show(run, state)
    elif isinstance(planned, Network):
        st.write(
            "Press **Train** to teach this network, or change it first, below and in the sidebar."
        )
        st.html(diagram(planned))
    with st.expander(
        "Edit the layers", key="layers", on_change="rerun", icon=":material/layers:"
    ) as fold:
        if fold.open:
            st.caption(title)
            layer_editor(planned)


def _show(run: Run, state: State) -> None:
    with st.container():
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


if __name__ == "__main__":
    navigation.main()
