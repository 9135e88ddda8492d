"""Keys for widgets whose value the program can change too."""

import streamlit as st


def key_showing(name: str, value: object) -> str:
    """The key of a widget that is to show `value`, and is given that as its default too.

    A value put in the session instead is sent only once. If the widget's script is still loading
    then, the browser falls back to the default, and reports that as the user's choice.

    When that is not what the user last set, the key is new. With the old one, a live chart's next
    refresh could bring the browser's stale value back, as if the user had chosen it.
    """
    state, counter = st.session_state, f"{name}-generation"
    if state.get(f"{name}-{state.setdefault(counter, 0)}", value) != value:
        state[counter] += 1
    return f"{name}-{state[counter]}"
