"""Two runs side by side, on ever more distorted pictures."""

import streamlit as st

from engine.explain.robustness import (
    DISTORTIONS,
    accuracy,
    amounts,
    convolutional,
    counterpart,
    fair_match,
    rivals,
    sample_size,
)
from engine.explain.snapshot import Snapshot, parts
from engine.runs.run import Run

from ..figures.chart import chart
from ..progress_bar import with_progress
from ..runs.run_picker import begin, run_labels
from ..runs.still_training import still_training
from ..state import address
from ..state.choices import kept
from ..state.clicks import action_button
from ..text import plain
from .score_figures import robustness_plot

NOBODY = ""


def robustness(snapshot: Snapshot, part: str) -> None:
    run = snapshot.run
    others = rivals(run)
    labels = run_labels([run, *others])
    snapshots = {labels[run.id]: snapshot}
    if rival := _choose_rival(run, others, labels):
        snapshots[labels[rival.id]] = Snapshot.of(rival)

    images = min(sample_size(s.run for s in snapshots.values()), len(parts(run.dataset())[part]))
    levels = {name: amounts(name, run.record.dataset.shape) for name in DISTORTIONS}
    points = [
        (each, part, images, distortion, amount)
        for each in snapshots.values()
        for distortion in levels
        for amount in levels[distortion]
    ]
    with_progress("Distorting pictures…", lambda point: accuracy(*point), points)
    for column, distortion in zip(st.columns(len(levels)), levels, strict=True):
        lines = {
            name: [accuracy(each, part, images, distortion, x) for x in levels[distortion]]
            for name, each in snapshots.items()
        }
        with column:
            figure = robustness_plot(distortion, levels[distortion], lines)
            chart(figure, distortion, height=310, label=f"Accuracy against {distortion}")
    st.caption(
        "  \n".join(_about(name, each.run) for name, each in snapshots.items())
        + f"  \nEach point is for {images:,} {part} images. Shared kernels and pooling help "
        "with small shifts. Nothing in a convolution is built for rotation or noise."
    )


def _choose_rival(run: Run, others: list[Run], labels: dict[str, str]) -> Run | None:
    """Only a fair match is chosen unasked. One that is still training is waited for."""
    by_id = {other.id: other for other in others}
    fair = others[0].id if others and fair_match(run, others[0]) else NOBODY
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text("Compare with")
        chosen = kept(
            st.selectbox, "Compare with", "evaluate.rival", fair, options=[NOBODY, *by_id],
            format_func=lambda each: labels.get(each, "No other run"),
            label_visibility="collapsed", width=280,
        )  # fmt: skip
        kind = "dense" if convolutional(run) else "convolutional"
        hint = "A quick one, with the same augmentation as this run, so that the test is fair."
        if not fair and action_button(
            f"Train a {kind} network to compare", run.id, icon=":material/play_arrow:", help=hint
        ):
            started = begin(counterpart(run))
            address.choose_run_id(run.id)
            address.choose("evaluate.rival", started.id)
            st.rerun()
        rival = by_id.get(chosen)
        if rival and rival.state().active:
            still_training(rival, refreshable=False)
            return None
    return rival


def _about(name: str, run: Run) -> str:
    kind = "convolutional" if convolutional(run) else "dense"
    practice = "with" if run.config.augmentation else "without"
    ending = " It diverged after that." if run.state().status == "diverged" else ""
    return (
        f"**{plain(name)}**: {kind}, {run.network.trainable:,} parameters, trained {practice} "
        f"augmentation; {run.weights_in_use()}.{ending}"
    )
