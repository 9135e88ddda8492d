"""Evaluate: find where a run is wrong."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.explain.evaluation import Evaluation, evaluate
from engine.explain.published import PUBLISHED
from engine.explain.snapshot import Moment, parts
from pages.components import navigation
from pages.components.evaluate import scores
from pages.components.evaluate.robustness import robustness
from pages.components.faults import guard
from pages.components.images import headline_figures
from pages.components.run_picker import pick_run_with_weights
from pages.components.still_training import redrawn_if_dropped, still_training
from pages.components.text import percent


def render(title_row: DeltaGenerator) -> None:
    run = pick_run_with_weights(title_row)
    if run is None:
        return
    still_training(run)
    dataset, moment = run.dataset(), Moment.of(run)
    choices = list(parts(dataset))
    top = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    part = top.segmented_control(
        "Images to score",
        choices,
        default=choices[0],
        required=True,
        format_func=str.title,
        key=f"part-{'-'.join(choices)}",
        label_visibility="collapsed",
    )
    with st.container(), st.spinner(f"Scoring the {part} images…"):
        result = evaluate(moment, part)
    top.html(_figures(result), width="content")
    top.caption(f"Using {run.weights_in_use()}.")
    if part == "training":
        st.warning("This dataset has no validation or test images, so these scores flatter it.")

    views: dict[str, Callable[[], None]] = {
        "Confusion matrix": lambda: scores.confusion(result, dataset, run.id),
        "By class": lambda: scores.by_class(result),
        "Worst mistakes": lambda: scores.mistakes(result, dataset),
        "Calibration": lambda: scores.calibration(result, moment.model().temperature, part),
        "Robustness": lambda: robustness(moment, part),
    }
    if dataset.info.name in PUBLISHED:
        views["Published figures"] = lambda: scores.published(result, dataset, run.name, part)
    tabs = st.tabs(list(views), key="report", bind="query-params", on_change="rerun")
    for tab, draw in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab, guard(), redrawn_if_dropped(run, moment.step):
                draw()


def _figures(result: Evaluation) -> str:
    low, high = result.interval
    figures = {
        "Accuracy": percent(result.accuracy),
        "95% interval": f"{percent(low)} to {percent(high)}",
        "Mistakes": f"{len(result.mistakes()):,} of {len(result.rows):,}",
    }
    return headline_figures(figures)


if __name__ == "__main__":
    navigation.main()
