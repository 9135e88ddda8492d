"""Race TensorFlow: the chosen run's curves and times beside those of Keras."""

import numpy as np
import streamlit as st

from engine.export.keras.race import RaceResult, race, stored_race
from engine.nn.layer import Array
from engine.runs.run import CURVE, Run

from ..faults import guard
from ..figures.chart import chart
from ..figures.overlay import overlay
from ..state.clicks import action_button
from ..text import percent, plain


@st.dialog("Race TensorFlow", width="large", on_dismiss="rerun")
@guard()
def race_dialog(run: Run) -> None:
    run.require()
    result = stored_race(run)
    with st.container(horizontal=True, vertical_alignment="center"):
        begin = action_button(
            "Race again" if result else "Start the race", run.id, name="race",
            type="secondary" if result else "primary", icon=":material/flag:",
        )  # fmt: skip
        st.caption(
            f"Keras trains the network of {plain(run.name)} from the same first weights, on the "
            "same batches. It waits until nothing else is training. Stay here until it ends.",
            width="stretch",
        )
    if begin:
        bar = st.progress(0.0, "Starting TensorFlow")
        try:
            race(run, lambda done: bar.progress(done, "Training" if done else "Waiting for Keras"))
        finally:
            bar.empty()
        st.rerun(scope="fragment")
    if result:
        _show(run, result)


def _show(run: Run, result: RaceResult) -> None:
    state, curves = run.state(), {"Glassnet": run.curve(), "Keras": _as_curve(result)}
    left, right = st.columns(2, gap="medium")
    with left:
        chart(overlay(curves, "val_jce"), "race-jce", height=300, label="JCE by epoch")
    with right:
        figure = overlay(curves, "val_accuracy", "seconds")
        chart(figure, "race-time", height=300, label="Accuracy by time")
    speeds = (state.images_per_second or 0, result.images_per_second)
    rows = [
        {
            "Trained by": name,
            "Seconds": f"{seconds:.1f}",
            "Examples a second": f"{speed:,.0f}",
            "Last validation accuracy": percent(
                next(iter(curves[name]["val_accuracy"][::-1]), None)
            ),
        }
        for name, seconds, speed in zip(
            curves, (state.train_seconds, result.seconds[-1]), speeds, strict=True
        )
    ]
    st.dataframe(rows, hide_index=True)
    st.caption(
        "Neither time includes starting up, compiling or validation. Glassnet's was recorded when "
        "and where the run trained."
    )
    if run.record.group:
        st.caption(
            "This run was a sweep's trial, with about one core, and Keras had them all. "
            "For a fair race, clone it and train it alone."
        )


def _as_curve(result: RaceResult) -> Array:
    curve = np.zeros(len(result.epoch), CURVE)
    for name in ("epoch", "seconds", "val_jce", "val_accuracy"):
        curve[name] = getattr(result, name)
    curve["whole"] = (curve["epoch"] % 1 == 0) & (curve["epoch"] > 0)
    return curve
