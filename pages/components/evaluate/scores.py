"""Scores by class, beside published ones, and whether the confidence can be believed."""

import streamlit as st

from engine.explain.evaluation import Evaluation, reliability
from engine.explain.published import PUBLISHED
from engine.explain.snapshot import Snapshot

from ..figures.chart import chart
from ..text import plain
from .score_figures import beside_published, calibration_plot

HEIGHT = 300


def scores(result: Evaluation, snapshot: Snapshot, part: str) -> None:
    run = snapshot.run
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**By class**")
        _by_class(result)
    with right:
        st.markdown("**Calibration**")
        _calibration(result, snapshot.model().temperature, part)
    if (dataset := run.record.dataset.name) in PUBLISHED:
        st.markdown("**Beside published figures**")
        _published(result, dataset, run.name, part)


def _by_class(result: Evaluation) -> None:
    hints = {
        "Precision": "When it gives this answer, how often it is right.",
        "Recall": "Of this class's examples, how many it finds.",
        "F1": "The harmonic mean of precision and recall: high only if both are.",
    }
    columns = {
        name: st.column_config.ProgressColumn(help=hint, format="percent", min_value=0, max_value=1)
        for name, hint in hints.items()
    }
    table = {"Class": result.classes, **result.by_class()}
    st.dataframe(table, column_config=columns, hide_index=True, placeholder="–")
    st.caption(" ".join(f"**{name}**: {hint}" for name, hint in hints.items()))


def _calibration(result: Evaluation, temperature: float, part: str) -> None:
    bins = reliability(result.confidence, result.right)
    raw = reliability(result.raw_confidence, result.right) if temperature != 1 else None
    figure = calibration_plot(bins.well_filled(), raw.well_filled() if raw else None)
    chart(figure, "calibration", height=HEIGHT, label="Calibration")
    text = (
        "Of the answers given as 90% sure, nine in ten should be right. Points below the dashed "
        "line are too bold, and points above it too shy. Whiskers are 95% intervals. "
        f"On average, confidence and accuracy differ by **{100 * bins.error:.2f} points**."
    )
    if raw:
        text += (
            f" Before calibration they differed by {100 * raw.error:.2f}. Calibration divides the "
            f"logits by {temperature:.2f}, a temperature fitted on the validation set."
            + (" So the test set is the fairer check." if part == "validation" else "")
        )
    st.caption(text)


def _published(result: Evaluation, dataset: str, name: str, part: str) -> None:
    figures = PUBLISHED[dataset]
    figure = beside_published(name, result.accuracy, result.interval, figures)
    chart(figure, "published", height=HEIGHT, label="This run beside published accuracies")
    notes = ["Grey figures are for the test set; the whisker is this run's 95% interval."]
    if part != "test":
        notes.append("Choose **Test** above to compare like with like.")
    if dataset.endswith("-sample"):
        notes.append("They come from the whole dataset, and this run had only a sample of it.")
    sources = "; ".join(dict.fromkeys(figure.source for figure in figures))
    st.caption(f"{' '.join(notes)}  \nSources: {plain(sources)}.")
