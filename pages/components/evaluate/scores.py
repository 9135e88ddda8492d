"""The Evaluate page's views of one run's answers."""

import streamlit as st

from engine.data.dataset import Dataset
from engine.explain.evaluation import Evaluation, reliability
from engine.explain.published import PUBLISHED

from ..chart import chart
from ..clicks import new_click
from ..images import gallery
from ..text import plain
from .score_figures import MOST_CLASSES, beside_published, calibration_plot, confusion_matrix

HEIGHT = 430
MOST_IMAGES = 48


def confusion(result: Evaluation, dataset: Dataset, run_id: str) -> None:
    classes, keys = result.classes, (f"label-{run_id}", f"answer-{run_id}")
    if click := new_click("confusion"):
        st.session_state.update(zip(keys, click["customdata"], strict=True))
    elif keys[0] not in st.session_state:
        st.session_state.update(zip(keys, result.commonest_mistake(), strict=True))
    left, right = st.columns([5, 4], gap="medium")
    with right.container(horizontal=True):
        label, answer = (
            st.selectbox(title, range(len(classes)), format_func=classes.__getitem__, key=key)
            for title, key in zip(("True class", "Read as"), keys, strict=True)
        )
    with left:
        figure = confusion_matrix(result.confusion(), classes, (label, answer))
        chart(figure, "confusion", height=HEIGHT, label="Confusion matrix", clickable=True)
        if len(classes) > MOST_CLASSES:
            st.caption(f"The {MOST_CLASSES} classes, of {len(classes):,}, in the most mistakes.")
    places = result.cell(label, answer)
    count = {0: "No images", 1: "1 image"}.get(len(places), f"{len(places):,} images")
    right.caption(
        f"{count} of {plain(classes[label])} read as {plain(classes[answer])}"
        f"{', the surest first' if len(places) > 1 else ''}. Click a cell to see its images."
    )
    if len(places := places[:MOST_IMAGES]):
        captions = [f"{share:.0%}" for share in result.confidence[places]]
        right.html(gallery(dataset.images[result.rows[places]], captions, size=54))


def by_class(result: Evaluation) -> None:
    hints = {
        "Precision": "When it gives this answer, how often it is right.",
        "Recall": "Of this class's images, how many it finds.",
        "F1": "The harmonic mean of precision and recall: high only if both are.",
    }
    columns = {
        name: st.column_config.ProgressColumn(
            help=hint, format="percent", min_value=0, max_value=1, width="medium"
        )
        for name, hint in hints.items()
    }
    table = {"Class": result.classes, **result.by_class()}
    st.dataframe(table, column_config=columns, hide_index=True, placeholder="–")
    st.caption(" ".join(f"**{name}**: {hint}" for name, hint in hints.items()))


def mistakes(result: Evaluation, dataset: Dataset) -> None:
    places, classes = result.mistakes()[:MOST_IMAGES], result.classes
    if not len(places):
        st.success("It gets every one of these images right.")
        return
    captions = [
        f"{classes[result.labels[i]]} → {classes[result.answers[i]]}, {result.confidence[i]:.0%}"
        for i in places
    ]
    st.html(gallery(dataset.images[result.rows[places]], captions, size=90))
    st.caption(
        "True class → the network's answer, and how sure it was; the surest first. "
        "Where it is very sure, the label itself may be wrong."
    )


def calibration(result: Evaluation, temperature: float, part: str) -> None:
    bins = reliability(result.confidence, result.right)
    raw = reliability(result.raw_confidence, result.right) if temperature != 1 else None
    left, right = st.columns([2, 1], gap="medium")
    with left:
        figure = calibration_plot(bins.well_filled(), raw.well_filled() if raw else None)
        chart(figure, "calibration", height=HEIGHT, label="Calibration")
    right.markdown(
        "Of the answers given as 90% sure, nine in ten should be right. Points below the dashed "
        "line are too bold, and points above it too shy. Whiskers are 95% intervals.\n\n"
        f"On average, confidence and accuracy differ by **{100 * bins.error:.2f} points**."
    )
    if raw:
        right.markdown(
            f"Before calibration they differed by {100 * raw.error:.2f}. Calibration divides the "
            f"logits by {temperature:.2f}, a temperature fitted on the validation images."
            + (" So the test set is the fairer check." if part == "validation" else "")
        )


def published(result: Evaluation, dataset: Dataset, name: str, part: str) -> None:
    figures = PUBLISHED[dataset.info.name]
    figure = beside_published(name, result.accuracy, result.interval, figures)
    chart(figure, "published", height=HEIGHT - 70, label="This run beside published accuracies")
    notes = ["Grey figures are for the test set; the whisker is this run's 95% interval."]
    if part != "test":
        notes.append("Choose **Test** above to compare like with like.")
    if dataset.info.name.endswith("-sample"):
        notes.append("They come from the whole dataset, and this run had only a sample of it.")
    sources = "; ".join(dict.fromkeys(figure.source for figure in figures))
    st.caption(f"{' '.join(notes)}  \nSources: {plain(sources)}.")
