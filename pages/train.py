"""Train: set the hyperparameters, press Train, and watch the network learn."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.explain.probing import first_layer_learns
from engine.nn.network import Network
from engine.runs.run import Run
from engine.training.progress import State
from pages.components import navigation
from pages.components.faults import guard
from pages.components.runs.run_picker import pick_run
from pages.components.state import address
from pages.components.state.choices import kept
from pages.components.text import plain
from pages.components.train.diagnosis import diagnosis
from pages.components.train.layer_editor import EDITING, layer_editor, planned_network, plans_points
from pages.components.train.live_run import live_run, no_curves
from pages.components.train.run_buttons import run_buttons
from pages.components.train.run_settings import run_settings
from pages.components.train.sidebar import sidebar

NOTES = {
    "interrupted": "This run was interrupted. Resume carries on from its last checkpoint.",
}
AS_CHANGE = "train.change"


def render(title_row: DeltaGenerator) -> None:
    sidebar()
    switch = title_row.container(width="content")
    run, state = pick_run(title_row), None
    planned = planned_network()
    can_train = isinstance(planned, Network)
    # Each optional part has its container, so that the chart keeps its place, and its zoom.
    with st.container():
        with guard():
            state = run.state() if run and run.record else None
        run_buttons(run, state, can_train=can_train)
        if run and state and (_editing(switch, run) or not can_train):
            with st.container(border=True):
                layer_editor(planned, height=440, room=5)
            st.markdown(f"**The chosen run**, {plain(run.name)}")
        notes = st.container()
    if run and state:
        _show(run, state, notes)
        return
    if plans_points():
        layer_editor(planned, height=480, room=4)
        return
    left, right = st.container(key="stacks").columns([5, 2], gap="medium")
    with left:
        layer_editor(planned, height=480, room=4)
    with right:
        st.write("Press **Train** to teach this network. Its progress will show here.")
        start = "New to this? Start with one neuron"
        st.page_link(navigation.page("learn"), label=start, icon=":material/school:")
        no_curves(address.settings())


def _editing(switch: DeltaGenerator, run: Run) -> bool:
    """The editor closes when another run is chosen or begun, so that this one is in view.

    It opens when the sidebar is given other points or inputs, so that those are.
    """
    config, state = address.settings(), st.session_state
    planned = config.dataset, config.layers
    reloaded = address.choice(EDITING) is not None
    earlier_run, earlier_plan = state.get("edited-beside", (run.id, planned if reloaded else None))
    state["edited-beside"] = run.id, planned
    if earlier_run != run.id:
        address.choose(EDITING, False)
    elif earlier_plan != planned and plans_points():
        address.choose(EDITING, planned != (run.config.dataset, run.config.layers))
    with switch:
        return bool(kept(st.toggle, "Edit layers", EDITING, False))


def _shows_change(run: Run) -> bool:
    return not run.record.dataset.points and first_layer_learns(run.network)


def _show(run: Run, state: State, notes: DeltaGenerator) -> None:
    if message := state.message or NOTES.get(state.status):
        bad = state.status in ("diverged", "failed")
        (notes.error if bad else notes.info)(plain(message))
    live_run(run, state, address.choice(AS_CHANGE) is True and _shows_change(run))
    with st.container(horizontal=True, vertical_alignment="center"):
        if state.model_step is not None and not state.active:
            st.caption(
                f"Predictions and the test score use {run.weights_in_use()}.", width="stretch"
            )
        if state.model_step is not None and _shows_change(run):
            kept(st.toggle, "Show first-layer weights as change since the start", AS_CHANGE, False)
    run_settings(run)
    if not state.active:
        with notes, guard():  # last, as it can take a moment the first time
            diagnosis(run)


if __name__ == "__main__":
    navigation.main()
