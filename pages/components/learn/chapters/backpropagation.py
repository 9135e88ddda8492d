"""Chapter 5: one training step, stage by stage, on a tiny network and then on a real one."""

import streamlit as st

from engine.explain.diagram import Reading
from engine.lessons.step import DATASETS, RATES, Step, one_step, small_step

from ...figures.chart import chart
from ...figures.diagram import Subject, network_diagram
from ...state.choices import kept
from ..screen import explain, halves
from ..stepper import shuffle_button, stepper
from .step_figures import after_figure, small_arrays, stage_picture
from .step_stages import STAGES, Slide

NAMES = dict(zip(DATASETS, ("Clothes", "Digits"), strict=True))
FIRST_BACKWARD = 5


def by_hand() -> None:
    step = small_step()
    left, right = halves("Go through the stages, and check a line of each with a calculator.")
    with left:
        stage, alpha = _stage("learn.stage")
        backward = STAGES.index(stage) >= FIRST_BACKWARD and not stage.needs_rate
        model = step.model_after(alpha) if stage.needs_rate else step.model
        reading = Reading.of(model, step.images[0], int(step.labels[0]), backward=backward)
        network_diagram(
            "by-hand", Subject.of(model, reading), label="two inputs, two hidden units",
            height=190 if stage.needs_rate else 230,
        )  # fmt: skip
        st.html(small_arrays(step, stage, alpha))
    with right:
        _explain(step, stage, alpha)


def at_full_size() -> None:
    left, right = halves("The same stages, with 100 pictures and 238,510 weights and biases.")
    with left:
        stage, alpha = _stage("learn.big-stage")
    with right, st.container(horizontal=True, vertical_alignment="center"):
        dataset = kept(
            st.segmented_control, "Pictures", "learn.pictures", DATASETS[0], options=DATASETS,
            required=True, format_func=NAMES.__getitem__, label_visibility="collapsed",
        )  # fmt: skip
        batch = shuffle_button("Another batch", "learn.batch")
    step = one_step(dataset, batch)
    with left:
        if stage.needs_rate:
            chart(after_figure(step, alpha), "after", height=250, label="JCE by learning rate")
        else:
            st.html(stage_picture(step, stage.shows))
        shapes = (
            f"**{name}** {'×'.join(map(str, step.arrays[name].shape))}"
            for name in stage.arrays.split()
        )
        st.caption("Rows × columns: " + " · ".join(shapes))
    with right:
        _explain(step, stage, alpha)


def _stage(choice: str) -> tuple[Slide, float]:
    stage = STAGES[stepper("Stage", len(STAGES), choice, lambda i: f"{i + 1} of {len(STAGES)}")]
    if not stage.needs_rate:
        return stage, 0.0
    return stage, kept(st.select_slider, "Learning rate α", "learn.rate", 0.1, options=RATES)


def _explain(step: Step, stage: Slide, alpha: float) -> None:
    prose = f"**{stage.title}.** {stage.prose}"
    explain(prose, stage.equation, stage.lines(step, alpha), *stage.sources, part=stage.part)
