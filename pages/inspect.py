"""Inspect: look inside a run, at any moment of its training."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs.run import Run
from pages.components import navigation
from pages.components.faults import fragment
from pages.components.inspect import inside
from pages.components.inspect.health import health
from pages.components.inspect.timeline import with_timeline
from pages.components.run_picker import pick_run_with_weights
from pages.components.still_training import still_training

VIEWS: dict[str, Callable[[Run], None]] = {
    "Weights": lambda run: with_timeline(run, inside.weights, playable=True),
    "Follow a picture": lambda run: with_timeline(run, inside.follow),
    "Units": lambda run: with_timeline(run, inside.units),
    "Map": lambda run: with_timeline(run, inside.image_map),
    "Layer health": lambda run: fragment(health)(run),
}


def render(title_row: DeltaGenerator) -> None:
    run = pick_run_with_weights(title_row)
    if run is None:
        return
    still_training(run)
    tabs = st.tabs(list(VIEWS), key="inside", bind="query-params", on_change=_stop_playing)
    for tab, draw in zip(tabs, VIEWS.values(), strict=True):
        if tab.open:
            with tab:
                draw(run)


def _stop_playing() -> None:
    st.session_state["playing"] = None


if __name__ == "__main__":
    navigation.main()
