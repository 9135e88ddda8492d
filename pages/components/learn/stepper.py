"""Going through things one at a time."""

from collections.abc import Callable

import streamlit as st

from ..state import address
from ..state.choices import kept

SEEDS = range(1000)


def stepper(label: str, count: int, choice: str, name: Callable[[int], str], start: int = 0) -> int:
    """Back and Next buttons and a slider over 0..count − 1, kept under the name `choice`."""
    if count == 1:
        return 0
    with st.container(horizontal=True, vertical_alignment="bottom", key="stepper"):
        buttons = st.container(horizontal=True, width="content", gap="xsmall")
        at: int = kept(
            st.select_slider, label, choice, start, options=range(count), format_func=name,
            label_visibility="collapsed",
        )  # fmt: skip
    for text, icon, to in (("Back", "arrow_back", at - 1), ("Next", "arrow_forward", at + 1)):
        buttons.button(
            text, icon=f":material/{icon}:", on_click=address.choose, args=[choice, to % count]
        )
    return at


def shuffle_button(label: str, choice: str) -> int:
    """A seed, which changes with each press."""
    seed = address.choice(choice)
    seed = int(seed) if seed in SEEDS else 0
    st.button(label, icon=":material/shuffle:", on_click=address.choose, args=[choice, seed + 1])
    return seed
