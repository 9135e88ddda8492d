"""Learn: follow the maths on live numbers."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import navigation
from pages.components.learn.convolution_lab import backward_lab, convolution_lab
from pages.components.learn.experiments import experiments
from pages.components.learn.maths_check import maths_check
from pages.components.learn.number_grid import STYLE
from pages.components.learn.step_lesson import step_lesson

LESSONS = {
    "One training step": step_lesson,
    "Convolution": convolution_lab,
    "Convolution, backwards": backward_lab,
    "Check the maths": maths_check,
    "Experiments": experiments,
}


def render(title_row: DeltaGenerator) -> None:
    st.html(STYLE)
    tabs = st.tabs(list(LESSONS), key="lesson", bind="query-params", on_change="rerun")
    for tab, draw in zip(tabs, LESSONS.values(), strict=True):
        if tab.open:
            with tab:
                draw()


if __name__ == "__main__":
    navigation.main()
