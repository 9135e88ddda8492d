"""The network diagram. The engine works its numbers out, and web/diagram/ draws them."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self
from weakref import WeakKeyDictionary

import streamlit as st

from engine.data.dataset import Dataset
from engine.errors import GlassnetError
from engine.explain.diagram import Layout, Reading, View, frame, lay_out, structure, with_likeliest
from engine.explain.diagram.layout import Favoured
from engine.explain.diagram.liveliest import liveliest
from engine.explain.diagram.packing import Payload
from engine.explain.diagram.plane import Drag, as_one_neuron, plane_frame, scatter
from engine.explain.diagram.structure import failed_column, input_names
from engine.explain.snapshot import Snapshot
from engine.nn.layer import Layer
from engine.nn.network import Network
from engine.runs.run import Run
from engine.training.model import Model

from ..assets import WEB, served
from ..text import plain
from .plane import backdrop, diagram_component

Event = dict[str, Any]
Film = tuple[tuple[float, Model], ...]
"""One network at each of several epochs, in order."""
_frames: WeakKeyDictionary[Model, dict[object, Payload]] = WeakKeyDictionary()
"""So that a film that grows works out only its new frames."""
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
    film: Film = field(default=(), compare=False)
    dataset: Dataset | None = field(default=None, compare=False)
    """With `film`, for points: the plane is shown beside the network, with these points in it."""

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
    first = View(room, chosen[0], inside=chosen[0]) if chosen else View(room)
    view: View = state.setdefault(f"{key}-view", first)
    if chosen and chosen[1] is not None:
        view = replace(view, pinned=(chosen[0], chosen[1]))
    layout, reading = _layout(subject.network, view, subject.favoured), subject.reading
    if reading:
        stage, unit = view.pinned or (0, None)
        pinned_class = unit if stage == layout.columns[-1].number else None
        layout = with_likeliest(layout, reading.values[-1], reading.label, pinned_class)
    elif subject.film:
        layout = as_one_neuron(layout)
    if subject.model and subject.model.info.points:
        extras["plane"] = _plane(layout, subject.film or ((0, subject.model),), subject.dataset)
    columns = _columns(layout, replace(subject, reading=None, film=(), dataset=None))
    sent = state.get(f"{key}-sent", ())
    data = extras | {
        "name": key,
        "folder": served(WEB / "diagram"),
        "module": "main.js",
        "label": f"Network diagram: {label}",
        "height": height,
        "room": room,
        "digests": list(columns),
        "columns": {digest: column for digest, column in columns.items() if digest not in sent},
        "frame": reading and frame(layout, reading),
        "names": [subject.classes[unit][:80] for unit in layout.columns[-1].units],
        "chosen": chosen and {"stage": chosen[0], "unit": chosen[1], "off": extras.get("off")},
    }
    diagram_component(key=key, data=data, on_event_change=lambda: _handle(key, on_event))
    state[f"{key}-sent"] = set(columns)


def plane_diagram(
    key: str,
    models: Model | Mapping[float, Model],
    dataset: Dataset,
    *,
    label: str,
    height: int = 420,
    on_drag: Callable[[Model], None] | None = None,
    on_event: Callable[[Event], None] | None = None,
    **extras: Any,
) -> None:
    """The diagram of a network that reads points, beside the plane with its boundary.

    Models by epoch are played as a film, once for each `filmName` among the extras. With `on_drag`,
    weights can be dragged, and it is given the model that results. `actions` names buttons, by the
    event that each sends. The other extras are those of `network_diagram`.
    """
    film = ((0.0, models),) if isinstance(models, Model) else tuple(models.items())

    def handle(event: Event) -> None:
        if event["action"] == "weight" and on_drag:
            _, model = min(film, key=lambda shot: abs(shot[0] - event["epoch"]))
            try:
                on_drag(Drag.model_validate(event).applied_to(model))
            except GlassnetError as error:
                st.toast(plain(error), icon=":material/error:")
        elif on_event:
            on_event(event)

    subject = replace(Subject.of(film[-1][1]), film=film, dataset=dataset)
    network_diagram(
        key, subject, label=label, height=height, room=4, on_event=handle,
        draggable=bool(on_drag), **extras,
    )  # fmt: skip


@lru_cache(4)
def _plane(layout: Layout, film: Film, dataset: Dataset | None) -> Payload:
    frames, view = [], (layout.columns, dataset and dataset.info)
    for epoch, model in film:
        if view not in (known := _frames.setdefault(model, {})):
            known[view] = plane_frame(layout, model, dataset)
        frames.append(known[view] | {"epoch": epoch})
    shown = backdrop(model.classes, scatter(dataset, model.config) if dataset else {})
    shown["frames"] = frames
    return shown | {"digest": _digest(shown)}


def _digest(payload: Payload) -> str:
    return hashlib.sha256(json.dumps(payload).encode()).hexdigest()[:16]


def _handle(key: str, on_event: Callable[[Event], None] | None) -> None:
    state = st.session_state
    if not (event := state[key].get("event")):
        return
    view, action = state[f"{key}-view"], event["action"]
    if action == "resend":  # the browser missed a column, when one rerun overtook another
        state[f"{key}-sent"] = ()
    elif action == "unfold":
        state[f"{key}-view"] = replace(view, focus=event["stage"], inside=event["stage"])
        if on_event:
            on_event(event)
    elif action == "close":
        state[f"{key}-view"] = replace(view, inside=None)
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
    if model and not model.info.has_images:
        columns[0]["names"] = input_names(layout.network, model.info.feature_names)
    if failing is not None:
        columns[-1] = failed_column(hidden, failing)
    return {_digest(column): column for column in columns}
