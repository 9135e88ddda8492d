"""Learn: a short course, from one neuron to a deep network, on live numbers."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import address, navigation
from pages.components.choices import kept
from pages.components.faults import guard
from pages.components.learn.chapters import CHAPTERS, EXPERIMENT
from pages.components.learn.footer import exercises, try_it
from pages.components.learn.maths_check import maths_check
from pages.components.learn.number_grid import STYLE

CHAPTER, LESSON, CHECK = "learn.view", "learn.lesson.view", "check"
NAMES = {key: f"{n}\u00a0{chapter.name}" for n, (key, chapter) in enumerate(CHAPTERS.items(), 1)}
NAMES[CHECK] = "Check the maths"
SCREENS = [(key, lesson) for key, chapter in CHAPTERS.items() for lesson in chapter.lessons]


def render(title_row: DeltaGenerator) -> None:
    st.html(STYLE)
    key = kept(
        title_row.segmented_control, "Chapter", CHAPTER, next(iter(NAMES)), options=NAMES,
        format_func=NAMES.__getitem__, required=True, label_visibility="collapsed", wrap=True,
    )  # fmt: skip
    if key == CHECK:
        maths_check()
        return
    chapter = CHAPTERS[key]
    lesson = next(iter(chapter.lessons))
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.header(chapter.title, anchor=False, width="content")
        if len(chapter.lessons) > 1:
            lesson = kept(
                st.pills, "Lesson", LESSON, lesson, options=chapter.lessons, format_func=_short,
                required=True, label_visibility="collapsed", wrap=True,
            )  # fmt: skip
    with st.container(key="screen"), guard():
        chapter.lessons[lesson]()
    with st.container(horizontal=True, vertical_alignment="center", key="footer"):
        try_it(chapter.own_challenges.get(lesson, chapter.challenge))
        if chapter.exercises:
            exercises(chapter.exercises)
        following = [*SCREENS, (CHECK, "")][SCREENS.index((key, lesson)) + 1]
        name = following[1] if following[0] == key else NAMES[following[0]]
        st.button(f"On to {_short(name)}", type="primary", on_click=_open, args=following)


def _short(lesson: str) -> str:
    return lesson.replace(EXPERIMENT, ":material/science: ")


def _open(chapter: str, lesson: str) -> None:
    address.choose(CHAPTER, chapter)
    address.choose(LESSON, lesson)


if __name__ == "__main__":
    navigation.main()
