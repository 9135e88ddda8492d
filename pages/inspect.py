"""Inspect: look inside a run, at any moment of its training."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs.run import Run
from pages.components import navigation
from pages.components.faults import fragment
from pages.components.inspect.health import health
from pages.components.inspect.image_map import image_map
from pages.components.inspect.network import network_view
from pages.components.inspect.timeline import with_timeline
from pages.components.runs.diverged import divergence_note
from pages.components.runs.run_picker import pick_run_with_weights
from pages.components.runs.still_training import still_training
from pages.components.state.choices import kept_tabs

VIEWS: dict[str, Callable[[Run], None]] = {
    "Network": lambda run: with_timeline(run, network_view, playable=True),
    "Map": lambda run: with_timeline(run, image_map),
    "Layer health": lambda run: fragment(health)(run),
}


def render(title_row: DeltaGenerator) -> None:
    run = pick_run_with_weights(title_row)
    if run is None:
        return
    with st.container():
        still_training(run)
        divergence_note(run)
        tabs = kept_tabs("inspect.view", list(VIEWS), on_change=_stop_playing)
    for tab, draw in zip(tabs, VIEWS.values(), strict=True):
        if tab.open:
            with tab:
                draw(run)


def _stop_playing() -> None:
    st.session_state["playing"] = None


if __name__ == "__main__":
    navigation.main()
