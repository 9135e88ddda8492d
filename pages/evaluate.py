"""Evaluate: find where a run is wrong."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.explain.evaluation import Evaluation, evaluate
from engine.explain.snapshot import Snapshot, parts
from pages.components import navigation
from pages.components.evaluate.confusion import confusion
from pages.components.evaluate.importance import importance
from pages.components.evaluate.robustness import robustness
from pages.components.evaluate.scores import scores
from pages.components.faults import guard
from pages.components.figures.images import headline_figures
from pages.components.progress_bar import progress_bar
from pages.components.runs.diverged import divergence_note
from pages.components.runs.run_picker import pick_run_with_weights
from pages.components.runs.still_training import redrawn_if_dropped, still_training
from pages.components.state.choices import kept, kept_tabs
from pages.components.text import percent


def render(title_row: DeltaGenerator) -> None:
    run = pick_run_with_weights(title_row)
    if run is None:
        return
    still_training(run)
    divergence_note(run)
    dataset, snapshot = run.dataset(), Snapshot.of(run)
    choices = list(parts(dataset))
    with (top := st.container(horizontal=True, vertical_alignment="center", gap="medium")):
        part = kept(
            st.segmented_control, "Part to score", "evaluate.part", choices[0], options=choices,
            required=True, format_func=str.title, label_visibility="collapsed",
        )  # fmt: skip
    scored = f"{dataset.info.example}s"
    with (
        redrawn_if_dropped(run, snapshot.step),
        progress_bar(f"Scoring {part} {scored}…") as report,
    ):
        result = evaluate(snapshot, part, report)
    top.html(_figures(result), width="content")
    top.caption(f"Using {run.weights_in_use()}.")
    if part == "training":
        st.warning(f"This dataset has no validation or test {scored}, so these scores flatter it.")

    views: dict[str, Callable[[], None]] = {
        "Confusion matrix": lambda: confusion(result, dataset),
        "Scores": lambda: scores(result, snapshot, part),
    }
    if dataset.info.has_images:
        views["Robustness"] = lambda: robustness(snapshot, part)
    else:
        views["Features"] = lambda: importance(snapshot, part)
    for tab, draw in zip(kept_tabs("evaluate.view", list(views)), views.values(), strict=True):
        if tab.open:
            with tab, guard(), redrawn_if_dropped(run, snapshot.step):
                draw()


def _figures(result: Evaluation) -> str:
    low, high = result.interval
    figures = {
        "Accuracy": percent(result.accuracy),
        "95% interval": f"{percent(low)} to {percent(high)}",
        "Mistakes": f"{(~result.right).sum():,} of {len(result.rows):,}",
    }
    return headline_figures(figures)


if __name__ == "__main__":
    navigation.main()
