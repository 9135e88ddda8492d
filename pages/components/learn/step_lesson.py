"""One training step, stage by stage: picture, equation, shapes and source."""

import streamlit as st

from engine.lessons.source import excerpt
from engine.lessons.step import DATASETS, RATES, Step, one_step

from ..chart import chart
from .step_figures import after_figure, stage_picture
from .step_stages import STAGES
from .stepper import stepper

NAMES = dict(zip(DATASETS, ("Clothes", "Digits"), strict=True))


def step_lesson() -> None:
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    with left:
        index = stepper("Stage", len(STAGES), "stage", lambda i: f"{i + 1} of {len(STAGES)}")
    with (
        right,
        st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"),
    ):
        dataset = st.segmented_control(
            "Pictures",
            DATASETS,
            default=DATASETS[0],
            required=True,
            format_func=NAMES.__getitem__,
            key="lesson-dataset",
            persist_state="session",
            label_visibility="collapsed",
        )
        if st.button("Another batch", icon=":material/shuffle:"):
            st.session_state["lesson-batch"] = st.session_state.get("lesson-batch", 0) + 1
    stage, step = STAGES[index], one_step(dataset, st.session_state.get("lesson-batch", 0))

    left, right = st.columns(2, gap="large")
    with left:
        _picture(step, stage.shows)
    with right:
        st.subheader(f"{index + 1}. {stage.title}", anchor=False)
        st.container(key="equation").latex(stage.equation)
        st.markdown(stage.prose)
        shapes = (
            f"**{name}** {'×'.join(map(str, step.arrays[name].shape))}"
            for name in stage.arrays.split()
        )
        st.caption("Shapes: " + " · ".join(shapes))
        source = "\n\n".join(excerpt(function, stage.part) for function in stage.sources)
        st.container(key="source").code(source, wrap_lines=True)


def _picture(step: Step, shows: str) -> None:
    alpha = RATES[0]
    if shows in ("update", "after"):
        alpha = st.select_slider(
            "Learning rate α", RATES, 0.1, key="lesson-rate", persist_state="session"
        )
    if shows == "after":
        after = step.jce_after[alpha]
        change = "falls" if after < step.jce else "rises"
        st.markdown(f"JCE {change} from **{step.jce:.3f}** to **{after:.3f}**.")
        chart(after_figure(step, alpha), "after", height=290, label="JCE by learning rate")
    else:
        st.html(stage_picture(step, shows, alpha))
