"""Learn: a short course, from one neuron to a deep network, on live numbers."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import navigation
from pages.components.faults import guard
from pages.components.learn.chapters import CHAPTERS, EXPERIMENT
from pages.components.learn.footer import exercises, try_it
from pages.components.learn.maths_check import maths_check
from pages.components.learn.number_grid import STYLE
from pages.components.state import address
from pages.components.state.choices import kept

CHAPTER, CHECK = "learn.view", "check"
NAMES = {key: f"{n}\u00a0{chapter.name}" for n, (key, chapter) in enumerate(CHAPTERS.items(), 1)}
NAMES[CHECK] = "Check the maths"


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
    lessons, choice = list(chapter.lessons), f"learn.{key}.view"
    lesson = lessons[0]
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.header(chapter.title, anchor=False, width="content")
        if len(lessons) > 1:
            lesson = kept(
                st.pills, "Lesson", choice, lesson, options=lessons, format_func=_short,
                required=True, label_visibility="collapsed", wrap=True,
            )  # fmt: skip
    with st.container(key="screen"), guard():
        chapter.lessons[lesson]()
    with st.container(horizontal=True, vertical_alignment="center", key="footer"):
        try_it(chapter.own_challenges.get(lesson, chapter.challenge))
        if chapter.exercises:
            exercises(chapter.exercises)
        if later := lessons[lessons.index(lesson) + 1 :]:
            _on_to(_short(later[0]), choice, later[0])
        else:
            following = list(NAMES)[list(NAMES).index(key) + 1]
            name = CHAPTERS[following].name if following in CHAPTERS else NAMES[CHECK]
            _on_to(name, CHAPTER, following)


def _short(lesson: str) -> str:
    return lesson.replace(EXPERIMENT, ":material/science: ")


def _on_to(name: str, choice: str, value: str) -> None:
    """One choice changes, so that Back undoes it in one step."""
    st.button(f"On to {name}", type="primary", on_click=address.choose, args=[choice, value])


if __name__ == "__main__":
    navigation.main()
