"""Predict: draw, upload, film or type an input, and see what the network thinks and why."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.data.dataset import DatasetInfo
from engine.data.drawn import drawn_datasets
from engine.predict.answers import reads_digits
from engine.runs.run import Run
from pages.components import navigation
from pages.components.assets import WEB
from pages.components.faults import fragment
from pages.components.inputs.camera import live_camera
from pages.components.inputs.canvas import canvas
from pages.components.predict.answer import show_reading
from pages.components.predict.uploads import uploads
from pages.components.rows import predict as rows
from pages.components.runs.run_picker import pick_run_with_weights
from pages.components.state.choices import kept

SOURCES = {"Draw": "draw", "Upload": "upload", "Camera": "photo_camera"}


def render(title_row: DeltaGenerator) -> None:
    run = pick_run_with_weights(title_row)
    if run is None:
        return
    info = run.record.dataset
    if not info.has_images:
        fragment(rows.show)(run)
        return
    st.html(WEB / "photo.css")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        # A choice for each kind of picture, so that clothes never open on the pad for digits.
        source = kept(
            st.segmented_control,
            "Source",
            f"predict.{info.preparation}",
            _first_source(info),
            options=list(SOURCES),
            required=True,
            format_func=lambda name: f":material/{SOURCES[name]}: {name}",
            label_visibility="collapsed",
        )
        number = reads_digits(info) and kept(st.toggle, "Several digits", "predict.number", False)
        training = run.state().active
        fragment(_weights_note, every=2 if training else None)(run, training)
    fragment({"Draw": _draw, "Upload": uploads, "Camera": _camera}[source])(run, number)


def _first_source(info: DatasetInfo) -> str:
    """The one that the dataset's own pictures came from."""
    if info.preparation == "handwriting":
        return "Draw"
    return "Camera" if info.name in drawn_datasets() else "Upload"


def _weights_note(run: Run, training: bool) -> None:
    if training and not run.state().active:
        st.rerun()
    st.caption(f"Using {run.weights_in_use()}." + (" Training goes on." if training else ""))


def _draw(run: Run, number: bool) -> None:
    left, right = st.columns([3, 2] if number else [1, 3], gap="medium")
    with left:
        if number:
            picture = canvas("number-pad", width=560, height=200)
        else:  # a small network reads half the size as well, and sooner
            picture = canvas("pad", shrink=2 if max(run.record.dataset.shape) <= 32 else 1)
    with right:
        hint = "Nothing drawn yet. Draw on the pad."
        show_reading(run, picture, number, hint, pad=True, headline=right if number else left)


def _camera(run: Run, number: bool) -> None:
    info = run.record.dataset
    left, right = st.columns([1, 2], gap="medium")
    with left:
        frame, live = live_camera("camera", info.preparation, info.shape)
    hint = "Hold it up to the camera, so that it fills most of the frame."
    with right:
        show_reading(run, frame, number, hint, live=live, headline=left)


if __name__ == "__main__":
    navigation.main()
