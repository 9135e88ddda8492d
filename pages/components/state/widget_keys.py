"""Keys and callbacks for widgets whose value the program can change too."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def showing(name: str, value: object, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments of a widget that is to show `value`, and is given that as its default too.

    A value put in the session instead is sent only once. If the widget's script is still loading
    then, the browser falls back to the default, and reports that as the user's choice.

    When that is not what the user last set, the key is new. With the old one, a live chart's next
    refresh could bring the browser's stale value back, as if the user had chosen it.

    Streamlit also takes a late report from a widget that has since gone for a change. So
    `on_change` hears only of values that differ from the widget's last.
    """
    state, counter = st.session_state, f"{name}-generation"
    if state.get(f"{name}-{state.setdefault(counter, 0)}", value) != value:
        state[counter] += 1
    key = f"{name}-{state[counter]}"

    def report() -> None:
        nonlocal value
        if state[key] != value:
            value = state[key]
            on_change(value)

    return {"key": key, "on_change": report}
