"""The layout that every lesson shares: a picture to work on, beside its words, sums and code."""

import re
from collections.abc import Callable, Sequence
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.lessons.source import Part, excerpt
from engine.lessons.worked import Worked, number


def halves(to_do: str = "", widths: Sequence[int] = (1, 1)) -> Sequence[DeltaGenerator]:
    """The left begins with the task. One is above the other on a narrow screen: see lesson.css."""
    left, right = st.container(key="lesson").columns(widths, gap="medium")
    if to_do:
        with left:
            task(to_do)
    return left, right


def task(text: str) -> None:
    st.markdown(f":primary[:material/touch_app: **{text}**]")


def explain(
    prose: str,
    equation: str,
    lines: Sequence[Worked],
    *sources: Callable[..., object],
    part: Part = "whole",
    since: str = "",
) -> None:
    st.markdown(prose)
    st.container(key="equation").latex(equation)
    if lines:
        st.html(worked_html(lines))
    code = "\n".join(excerpt(function, part, since) for function in sources)
    st.container(key="source").code(code, wrap_lines=True)


def worked_html(lines: Sequence[Worked]) -> str:
    rows = (
        f"<dt>{escape(line.name)}</dt><dd>= {_raised(escape(line.arithmetic))} "
        f"<b>= {number(line.value)}</b><small>{escape(line.note)}</small></dd>"
        for line in lines
    )
    return f'<dl class="worked">{"".join(rows)}</dl>'


def _raised(arithmetic: str) -> str:
    return re.sub(r"\^(?:\((.*?)\)|([\d.,]+))", r"<sup>\1\2</sup>", arithmetic)
