"""Data: browse the datasets, import your own, or draw one."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import navigation
from pages.components.assets import WEB
from pages.components.data.dataset_browser import browse
from pages.components.data.dataset_drawing import draw
from pages.components.data.dataset_import import bring
from pages.components.state.choices import kept

TASKS = {
    "Browse": ":material/photo_library: Browse",
    "Import": ":material/upload: Import",
    "Draw": ":material/draw: Draw or record",
}


def render(title_row: DeltaGenerator) -> None:
    st.html(WEB / "classes.css")
    with title_row:
        task = kept(
            st.segmented_control,
            "Task",
            "data.view",
            "Browse",
            options=list(TASKS),
            required=True,
            format_func=TASKS.__getitem__,
            label_visibility="collapsed",
        )
    if task != "Import":
        st.session_state.pop("draft", None)  # it may be large
    {"Browse": browse, "Import": bring, "Draw": draw}[task or "Browse"]()


if __name__ == "__main__":
    navigation.main()
