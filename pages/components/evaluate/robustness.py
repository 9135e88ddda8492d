"""Two runs side by side, on ever more distorted pictures."""

import streamlit as st

from engine.explain.robustness import (
    DISTORTIONS,
    SAMPLE,
    accuracies,
    amounts,
    convolutional,
    counterpart,
    fair_match,
    rivals,
)
from engine.explain.snapshot import Moment
from engine.runs.run import Run

from .. import address
from ..chart import chart
from ..progress_bar import with_progress
from ..run_picker import begin, run_labels
from ..still_training import still_training
from ..text import plain
from .score_figures import robustness_plot


def robustness(moment: Moment, part: str) -> None:
    run = moment.run
    others = {other.id: other for other in rivals(run)}
    labels, key = run_labels([run, *others.values()]), f"rival-{run.id}"
    if new := st.session_state.pop("new-rival", None):
        st.session_state[key] = new
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text("Compare with")
        chosen = st.selectbox(
            "Compare with",
            others,
            format_func=labels.__getitem__,
            key=key,
            placeholder="No other run on this dataset",
            label_visibility="collapsed",
            width=280,
        )
        if not any(fair_match(run, other) for other in others.values()):
            kind = "dense" if convolutional(run) else "convolutional"
            hint = "A quick one, with the same augmentation as this run, so that the test is fair."
            if st.button(
                f"Train a {kind} network to compare", icon=":material/play_arrow:", help=hint
            ):
                st.session_state["new-rival"] = begin(counterpart(run)).id
                address.choose_run_id(run.id)
                st.rerun()
        rival = others[chosen] if chosen else None
        if rival and rival.state().active:
            still_training(rival, refreshable=False)
            rival = None

    moments = {labels[run.id]: moment} | ({labels[rival.id]: Moment.of(rival)} if rival else {})
    jobs = [(each, distortion) for each in moments.values() for distortion in DISTORTIONS]
    with_progress("Distorting pictures…", lambda job: accuracies(job[0], part, job[1]), jobs)
    for column, distortion in zip(st.columns(3), DISTORTIONS, strict=True):
        lines = {name: accuracies(each, part, distortion) for name, each in moments.items()}
        figure = robustness_plot(distortion, amounts(distortion, run.record.dataset.shape), lines)
        with column:
            chart(figure, distortion, height=310, label=f"Accuracy against {distortion}")
    st.caption(
        "  \n".join(_about(name, each.run) for name, each in moments.items())
        + f"  \nEach point is for up to {SAMPLE:,} {part} images. Shared kernels and pooling help "
        "with small shifts. Nothing in a convolution is built for rotation or noise."
    )


def _about(name: str, run: Run) -> str:
    kind = "convolutional" if convolutional(run) else "dense"
    practice = "with" if run.config.augmentation else "without"
    return (
        f"**{plain(name)}**: {kind}, {run.network.trainable:,} parameters, trained {practice} "
        f"augmentation; {run.weights_in_use()}."
    )
