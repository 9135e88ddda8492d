"""The live camera. It is on only while it is on the page, in a tab that can be seen."""

import base64
from collections.abc import Callable

import streamlit as st

from engine.nn.layer import Shape
from engine.pictures import Preparation

from ..assets import web_component
from ..faults import guard

_camera = web_component("camera")


def live_camera(key: str, how: Preparation, shape: Shape) -> tuple[bytes | None, bool]:
    """The latest frame as a JPEG, if any, and whether more are coming. Call it in a fragment."""
    frame = st.session_state.get(key, {}).get("frame") or {}
    # The camera sends its next frame once it sees the last one echoed, so frames never pile up.
    data = {"live": True, "echo": frame.get("id"), "aspect": _aspect(how, shape)}
    _camera(key=key, data=data, on_frame_change=lambda: None)
    return (_jpeg(frame["jpeg"]), not frame["frozen"]) if frame.get("jpeg") else (None, False)


def recording_camera(
    key: str,
    how: Preparation,
    shape: Shape,
    label: int | None,
    name: str | None,
    keep: Callable[[int, list[bytes]], None],
) -> None:
    """Records while its button is held. `keep` gets the label shown at the start, and the JPEGs."""
    state = st.session_state
    waiting = state.setdefault(f"{key}-waiting", [])
    data = {"live": False, "label": label, "name": name, "aspect": _aspect(how, shape)}
    _camera(key=key, data=data, on_recorded_change=lambda: waiting.append(state[key]["recorded"]))
    with st.container():
        while waiting:
            with guard():
                if recording := waiting.pop(0):
                    keep(recording["label"], [_jpeg(each) for each in recording["jpegs"]])


def _aspect(how: Preparation, shape: Shape) -> float | None:
    """Whole photos are cropped to the images' proportions, so only that part is shown."""
    return shape[1] / shape[0] if how == "none" else None


def _jpeg(data_uri: str) -> bytes:
    return base64.b64decode(data_uri.partition(",")[2])
