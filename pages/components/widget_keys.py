"""Keys for widgets whose value the program can change too."""

import streamlit as st


def key_showing(name: str, value: object) -> str:
    """The key of a widget that is to show `value`.

    When that is not what the user last set, the key is new. With the old one, a live chart's next
    refresh could bring the browser's stale value back, as if the user had chosen it.
    """
    state, counter = st.session_state, f"{name}-generation"
    if state.get(f"{name}-{state.setdefault(counter, 0)}", value) != value:
        state[counter] += 1
    key = f"{name}-{state[counter]}"
    state.setdefault(key, value)
    return key
