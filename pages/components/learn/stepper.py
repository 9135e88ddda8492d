"""Going through things one at a time."""

from collections.abc import Callable

import streamlit as st


def stepper(label: str, count: int, key: str, name: Callable[[int], str], start: int = 0) -> int:
    """Back and Next buttons and a slider over 0..count − 1. A new count begins again at `start`."""
    key = f"{key}-{count}"
    at = st.session_state.setdefault(key, start)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for text, icon, to in (("Back", "arrow_back", at - 1), ("Next", "arrow_forward", at + 1)):
            st.button(
                text,
                key=f"{key}-{text}",
                icon=f":material/{icon}:",
                type="primary" if to > at else "secondary",
                on_click=st.session_state.update,
                args=[{key: to % count}],
            )
        chosen: int = st.select_slider(
            label,
            range(count),
            format_func=name,
            key=key,
            persist_state="session",
            label_visibility="collapsed",
        )
    return chosen
