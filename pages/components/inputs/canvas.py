"""A drawing pad for mouse, touch and pen, which reports while a stroke is still being drawn."""

import base64

import streamlit as st

from ..assets import web_component

_canvas = web_component("canvas")


def canvas(
    key: str, *, width: int = 280, height: int = 280, live: bool = True, shrink: int = 1
) -> bytes | None:
    """The drawing as a PNG of black ink on a clear background, or None if the pad is empty.

    Call it inside a fragment. A pad that is not `live` reports only when a stroke ends. The PNG
    has the pad's size over `shrink`.
    """
    frame = st.session_state.get(key, {}).get("frame") or {}
    wiped = st.session_state.get(f"{key}-wiped", 0)
    # The pad sends its next frame once it sees the last one echoed, so frames never pile up.
    data = {"name": key, "echo": frame.get("id"), "wiped": wiped}
    data |= {"width": width, "height": height, "live": live, "shrink": shrink}
    _canvas(key=key, data=data, on_frame_change=lambda: None)
    return drawing(key)


def drawing(key: str) -> bytes | None:
    """What `canvas(key)` returns, for use in callbacks."""
    frame = st.session_state.get(key, {}).get("frame") or {}
    if not frame.get("png") or frame.get("wiped") != st.session_state.get(f"{key}-wiped", 0):
        return None
    return base64.b64decode(frame["png"].partition(",")[2])


def wipe(key: str) -> None:
    """Empties the pad. Call it in a callback, or before `canvas`."""
    st.session_state[f"{key}-wiped"] = st.session_state.get(f"{key}-wiped", 0) + 1
