"""Where a lesson leads: to Train, to an exercise, or on."""

import streamlit as st

from engine.lessons.exercises import exercise_file

from .. import navigation
from ..state import address
from .chapters import Challenge


def try_it(challenge: Challenge) -> None:
    if st.button("Try it in Train", icon=":material/play_circle:"):
        address.set_settings(challenge.settings())
        navigation.go("train")
    st.markdown(challenge.text, width="stretch")


def exercises(names: tuple[str, ...]) -> None:
    with st.popover("Exercise" + "s" * (len(names) > 1), icon=":material/code:"):
        st.markdown(
            "If you know some Python, write the layer yourself. The file has the equations, the "
            "shapes and gaps to fill. Then have it marked, in a terminal:"
        )
        for name in names:
            file = f"my_{name}.py"
            st.code(f"glassnet check {file}", language=None)
            st.download_button(
                f"Download {file}", exercise_file(name), file, "text/x-python",
                icon=":material/download:", on_click="ignore",
            )  # fmt: skip
