"""Data: browse the datasets, import your own, or draw one."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import navigation
from pages.components.assets import WEB
from pages.components.data.dataset_browser import browse
from pages.components.data.dataset_drawing import draw
from pages.components.data.dataset_import import bring

TASKS = {"Browse": "photo_library", "Import": "upload", "Draw": "draw"}


def render(title_row: DeltaGenerator) -> None:
    st.html(WEB / "classes.css")
    if st.session_state.pop("just-imported", False) or "data-task" not in st.session_state:
        st.session_state["data-task"] = "Browse"
    with title_row:
        task = st.segmented_control(
            "Task",
            list(TASKS),
            required=True,
            format_func=lambda name: f":material/{TASKS[name]}: {name}",
            key="data-task",
            label_visibility="collapsed",
            persist_state="session",
        )
    if task != "Import":
        st.session_state.pop("draft", None)  # it may be large
    {"Browse": browse, "Import": bring, "Draw": draw}[task or "Browse"]()


if __name__ == "__main__":
    navigation.main()
