"""Predict: draw, upload or photograph, and see what the network thinks and why."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs.run import Run
from pages.components import navigation
from pages.components.canvas import canvas
from pages.components.faults import fragment
from pages.components.predict.answer import show_reading
from pages.components.predict.uploads import uploads
from pages.components.run_picker import pick_run_with_weights

SOURCES = {"Draw": "draw", "Upload": "upload", "Camera": "photo_camera"}


def render(title_row: DeltaGenerator) -> None:
    run = pick_run_with_weights(title_row)
    if run is None:
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        source = st.segmented_control(
            "Source",
            list(SOURCES),
            default="Draw",
            required=True,
            format_func=lambda name: f":material/{SOURCES[name]}: {name}",
            key="source",
            label_visibility="collapsed",
            persist_state="session",
        )
        info = run.record.dataset
        digits = info.preparation == "handwriting" and all(map(str.isdecimal, info.classes))
        number = digits and st.toggle(
            "Several digits", key="several-digits", persist_state="session"
        )
        training = run.state().active
        fragment(_weights_note, every=2 if training else None)(run, training)
    fragment({"Draw": _draw, "Upload": uploads, "Camera": _camera}[source])(run, number)


def _weights_note(run: Run, training: bool) -> None:
    if training and not run.state().active:
        st.rerun()
    st.caption(f"Using {run.weights_in_use()}." + (" Training goes on." if training else ""))


def _draw(run: Run, number: bool) -> None:
    left, right = st.columns([3, 2] if number else [1, 2], gap="medium")
    with left:
        if number:
            picture = canvas("number-pad", width=560, height=200)
        else:  # a small network reads half the size as well, and sooner
            picture = canvas("pad", shrink=2 if max(run.record.dataset.shape) <= 32 else 1)
    with right:
        show_reading(run, picture, number, "Nothing drawn yet. Draw on the pad.")


def _camera(run: Run, number: bool) -> None:
    left, right = st.columns([2, 3], gap="medium")
    photo = left.camera_input("Camera", label_visibility="collapsed")
    hint = "Fill most of the frame with it, on a plain background, and take a photo."
    with right:
        show_reading(run, photo.getvalue() if photo else None, number, hint)


if __name__ == "__main__":
    navigation.main()
