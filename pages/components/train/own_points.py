"""The dialog in which the user clicks in points of their own."""

from typing import Any

import streamlit as st

from engine.data.builtin.points import CLASSES
from engine.data.catalog import dataset_names
from engine.data.clicked_points import MOST_POINTS, Clicked, as_clicked, save_points
from engine.data.dataset import Dataset
from engine.training.recipes import recipe

from ..faults import guard
from ..figures.plane import backdrop, draw_plane
from ..runs.run_picker import begin
from ..state import address
from ..state.clicks import action_button

DRAFT = "own-points-draft"


@st.dialog("Your own points", width="medium")
def own_points(shown: Dataset) -> None:
    """The draft lasts for the session. `shown` is the dataset that it can be copied from."""
    edition, points = st.session_state.setdefault(DRAFT, (0, []))
    left, right = st.columns([3, 2])
    with right:
        st.write("Choose a colour, then click or drag in the plane.")
        st.button("Start from the points on show", on_click=_replace, args=[as_clicked(shown)])
        st.button("Clear", on_click=_replace, args=[[]], disabled=not points)
        taken = dataset_names()
        free = next(n for i in range(1, len(taken) + 2) if (n := f"my-points-{i}") not in taken)
        name = st.text_input("Name", free)
        st.caption("A sixth of each colour is held out for validation, and a sixth for the test.")
        if action_button("Save and train", edition, type="primary", icon=":material/play_arrow:"):
            with guard():
                config = recipe(save_points(name, points).info)
                address.set_settings(config)
                begin(config)
                st.rerun()
    with left:
        draw_plane(
            "own-points", backdrop(CLASSES, {"training": points}), _keep, height=420,
            clickable=True, most=MOST_POINTS, edition=edition,
        )  # fmt: skip


def _keep(event: dict[str, Any]) -> None:
    st.session_state[DRAFT] = st.session_state[DRAFT][0], event["points"][:MOST_POINTS]


def _replace(points: Clicked) -> None:
    """The browser keeps its own copy until the edition changes."""
    st.session_state[DRAFT] = st.session_state[DRAFT][0] + 1, points
