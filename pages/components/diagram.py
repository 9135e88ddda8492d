"""The network diagram. The engine works its numbers out, and web/diagram/ draws them."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import streamlit as st

from engine.explain.diagram import Layout, Reading, View, frame, lay_out, structure, with_likeliest
from engine.explain.diagram.liveliest import liveliest
from engine.explain.diagram.packing import Payload
from engine.explain.diagram.stages import Favoured
from engine.explain.diagram.structure import failed_column
from engine.explain.snapshot import Snapshot
from engine.nn.layer import Layer
from engine.nn.network import Network
from engine.runs.run import Run
from engine.training.model import Model

from .assets import WEB, served, web_component

Event = dict[str, Any]
_diagram = web_component("diagram")
_layout = lru_cache(2)(lay_out)


@dataclass(frozen=True)
class Subject:
    """What a diagram shows. Without a model it has no weights, and only its outline is drawn."""

    network: Network
    hidden: Sequence[Layer] = field(compare=False)
    classes: Sequence[str] = field(compare=False)
    model: Model | None = None
    reading: Reading | None = None
    favoured: Favoured = ()
    failing: int | None = None
    """The hidden layer that cannot work. `network` then has only those before it."""

    @classmethod
    def of(cls, model: Model, reading: Reading | None = None, favoured: Favoured = ()) -> Self:
        hidden = model.config.hidden_layers()
        return cls(model.network, hidden, model.classes, model, reading, favoured)


def steady_units(run: Run) -> Favoured:
    """The liveliest. While the run trains they would keep changing, so it shows its first."""
    return () if run.state().active else liveliest(Snapshot.of(run))


def network_diagram(
    key: str,
    subject: Subject,
    *,
    label: str,
    height: int = 480,
    room: int = 5,
    chosen: tuple[int, int | None] | None = None,
    on_event: Callable[[Event], None] | None = None,
    **extras: Any,
) -> None:
    """`chosen` is a stage, and perhaps a unit, to mark. `label` ends its accessible name.

    The extras go to the browser as they are: `legend` replaces the line under the diagram; with
    `layersOpen` or `unitsOpen`, a click on one is a "layer" or "unit" event; `off` crosses the
    chosen unit out; `editor` holds the forms whose edits are events too.
    """
    state = st.session_state
    view: View = state.setdefault(f"{key}-view", View(room, chosen[0] if chosen else 1))
    if chosen and chosen[1] is not None:
        view = replace(view, pinned=(chosen[0], chosen[1]))
    layout, reading = _layout(subject.network, view, subject.favoured), subject.reading
    if reading:
        stage, unit = view.pinned or (0, None)
        pinned_class = unit if stage == layout.columns[-1].number else None
        layout = with_likeliest(layout, reading.values[-1], reading.label, pinned_class)
    columns = _columns(layout, replace(subject, reading=None))
    sent = state.get(f"{key}-sent", ())
    data = extras | {
        "name": key,
        "folder": served(WEB / "diagram"),
        "label": f"Network diagram: {label}",
        "height": height,
        "digests": list(columns),
        "columns": {digest: column for digest, column in columns.items() if digest not in sent},
        "frame": reading and frame(layout, reading),
        "names": [subject.classes[unit][:80] for unit in layout.columns[-1].units],
        "chosen": chosen and {"stage": chosen[0], "unit": chosen[1], "off": extras.get("off")},
    }
    _diagram(key=key, data=data, on_event_change=lambda: _handle(key, on_event))
    state[f"{key}-sent"] = set(columns)


def _handle(key: str, on_event: Callable[[Event], None] | None) -> None:
    state = st.session_state
    if not (event := state[key].get("event")):
        return
    view, action = state[f"{key}-view"], event["action"]
    if action == "resend":  # the browser missed a column, when one rerun overtook another
        state[f"{key}-sent"] = ()
    elif action == "unfold":
        state[f"{key}-view"] = replace(view, focus=event["stage"])
    elif action == "open":
        state[f"{key}-view"] = replace(view, opened=event["stage"])
    else:
        if action == "unit":
            pinned = event["stage"], event["unit"]
            state[f"{key}-view"] = replace(view, pinned=pinned, opened=None)
        if on_event:
            on_event(event)


@lru_cache(2)
def _columns(layout: Layout, subject: Subject) -> dict[str, Payload]:
    """By digest, so that the browser is sent only those that it does not have."""
    model, hidden, failing = subject.model, subject.hidden, subject.failing
    columns = structure(layout, model.weights if model else None, hidden[:failing])
    if failing is not None:
        columns[-1] = failed_column(hidden, failing)
    return {hashlib.sha256(json.dumps(c).encode()).hexdigest()[:16]: c for c in columns}
