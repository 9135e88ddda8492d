"""Taking a run away: its model for another framework, the whole run, or its figures."""

from collections.abc import Callable

import streamlit as st

from engine.errors import GlassnetError
from engine.export.formats import FORMATS, export_bytes, snippet
from engine.runs import archive
from engine.runs.comparison import config_file, follows_from_config
from engine.runs.run import Run
from engine.training.model import weights_digest

from ..faults import fragment, guard
from ..runs.still_training import still_training
from ..state.choices import kept
from ..text import file_name, plain
from .run_files import metrics_csv, weights_png

WATCH_SECONDS = 1.0


def export_panel(run: Run) -> None:
    still_training(run)
    _files(run)
    fragment(_redraw_on_change, WATCH_SECONDS)(run, _version(run))


@st.dialog("Export", width="large")
@guard()
def export_dialog(run: Run) -> None:
    _files(run)


def _version(run: Run) -> object:
    """Changes when the run is deleted, or begins or ends training in any tab or terminal."""
    return run.exists and ((state := run.state()).active or (state.weights_digest, state.step))


def _redraw_on_change(run: Run, shown: object) -> None:
    if _version(run) != shown:
        st.rerun()


def _files(run: Run) -> None:
    if run.state().model_step is None:
        st.info("This run has no weights to export yet. Train it, or choose another.")
        return
    left, right = st.columns([5, 3], gap="large")
    with right, guard():
        _other_files(run)
    with left, guard():  # last, as Keras takes some seconds
        _model(run)


def _model(run: Run) -> None:
    st.subheader("The model", anchor=False)
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        format = kept(
            st.segmented_control, "Format", "export.format", "onnx", options=FORMATS,
            required=True, format_func=lambda name: FORMATS[name].title,
            label_visibility="collapsed",
        )  # fmt: skip
    model, name = run.model(), file_name(run.name) + FORMATS[format].suffix
    takes = "pixels in 0..255" if model.info.has_images else "rows, encoded as below,"
    st.caption(
        f"It has the weights of {plain(run.name)} at {run.weights_in_use()}. It takes {takes} "
        "and gives probabilities: scaling, calibration and the class names are built in."
    )
    st.code(snippet(model, format, name), wrap_lines=True)
    # Made now and not on the click, so that a fault, such as no TensorFlow, can be shown.
    subject = run.id, weights_digest(model.weights), model.temperature, format
    if st.session_state.get("exported", [None])[0] != subject:
        with row, st.spinner("Making the file"):
            st.session_state["exported"] = subject, export_bytes(model, format)
    row.download_button(
        plain(f"Download {name}"), st.session_state["exported"][1], name,
        type="primary", on_click="ignore", icon=":material/download:",
    )  # fmt: skip


def _other_files(run: Run) -> None:
    st.subheader("The run", anchor=False)
    stem, state = file_name(run.name), run.state()
    if not follows_from_config(run):
        repeats = "This run began from another's weights, which settings alone cannot repeat."
    elif state.status == "finished":
        repeats = "`glassnet train --config` repeats this run from it, step for step."
    else:
        repeats = "`glassnet train --config` repeats this run, and carries on to its last epoch."
    whole, refused = "One file to hand in. **Import runs** opens it on another computer.", False
    try:
        archive.check_can_pack(run)
    except GlassnetError as error:
        whole, refused = plain(error), True
    _file("Whole run", stem + archive.SUFFIX, lambda: archive.pack(run), whole, refused)
    _file("Settings", f"{stem}.json", lambda: config_file(run), repeats)
    _file("Metrics as CSV", f"{stem}.csv", lambda: metrics_csv(run), "Every point of the curves.")
    about = "The first layer: blue is negative and orange positive."
    _file("Weights as PNG", f"{stem}.png", lambda: weights_png(run.model()), about)


def _file(
    label: str, name: str, make: Callable[[], bytes], about: str, disabled: bool = False
) -> None:
    with st.container(gap="xsmall"):
        st.download_button(
            label, make, name, on_click="ignore", icon=":material/download:", disabled=disabled
        )
        st.caption(about)
