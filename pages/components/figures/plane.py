"""The plane: points, and a network's boundary among them. web/diagram/plane.js draws it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from engine.data.builtin.points import REACH
from engine.data.clicked_points import colours_of
from engine.data.dataset import Dataset
from engine.explain.diagram.packing import Payload
from engine.explain.diagram.plane import boundary, scatter
from engine.training.model import Model

from ..assets import WEB, served, web_component
from .colours import CLASS_COLOURS

diagram_component = web_component("diagram")


def plane(
    key: str,
    model: Model | None,
    dataset: Dataset | None,
    *,
    height: int = 360,
    marked: Sequence[float] | None = None,
    on_click: Callable[[float, float], None] | None = None,
) -> None:
    """`marked` is an (x, y) to ring. `on_click` is given the x and y that were clicked."""

    def clicked(event: dict[str, Any]) -> None:
        if on_click:
            on_click(float(event["x"]), float(event["y"]))

    classes = model.classes if model else dataset.info.classes if dataset else ()
    points = scatter(dataset, model.config if model else None) if dataset else {}
    draw_plane(
        key, backdrop(classes, points), clicked, height=height, boundary=model and boundary(model),
        marked=None if marked is None else [*map(float, marked)], clickable=bool(on_click),
    )  # fmt: skip


def backdrop(classes: Sequence[str], points: Payload) -> Payload:
    """All that a plane shows whatever the network."""
    colours = [CLASS_COLOURS[place] for place in colours_of(classes)]
    return {"reach": REACH, "classes": classes, "colours": colours, "points": points}


def draw_plane(
    key: str, shown: Payload, on_event: Callable[[dict[str, Any]], None], **extras: Any
) -> None:
    def handle() -> None:
        if event := st.session_state[key].get("event"):
            on_event(event)

    data = shown | extras | {"folder": served(WEB / "diagram"), "module": "lone_plane.js"}
    diagram_component(key=key, data=data, on_event_change=handle)
