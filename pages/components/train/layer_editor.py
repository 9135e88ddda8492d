"""The next run's network, as a diagram in which its layers are edited."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from engine.data.builtin import needs_download
from engine.data.catalog import holds_rows, load_dataset, outline
from engine.errors import GlassnetError
from engine.explain.diagram.editing import Edit, forms, untrained
from engine.nn.network import LayerError, Network

from ..figures.diagram import Event, Subject, network_diagram
from ..state import address
from ..state.clicks import action_button
from ..text import plain
from .plane_view import draggable_plane

EDITING = "train.editing"
"""The choice that shows the editor beside a run."""
Planned = Network | LayerError | GlassnetError
"""The last is for settings whose dataset, or one of the user's layers, is broken or gone."""


def planned_network() -> Planned:
    config = address.settings()
    try:
        return Network(config.hidden_layers(), *outline(config.dataset))
    except (LayerError, GlassnetError) as error:
        return error


def plans_points() -> bool:
    with suppress(GlassnetError):
        name = address.settings().dataset
        return holds_rows(name) and load_dataset(name).info.points
    return False


def open_editor(layers: str, event: Event) -> None:
    """For a click on a run's layer: opens the same one of the next run, if that has the same."""
    if event["action"] == "unfold":
        return
    address.choose(EDITING, True)
    if layers == address.settings().layers and "index" in event:
        clicks = st.session_state.get("layer-to-open", {}).get("at", 0)
        st.session_state["layer-to-open"] = {"index": event["index"], "at": clicks + 1}
        st.session_state["layer-opening"] = True


def layer_editor(planned: Planned, *, height: int, room: int) -> None:
    config = address.settings()
    with st.container(horizontal=True, vertical_alignment="center"):
        size = f" · {planned.trainable:,} parameters" if isinstance(planned, Network) else ""
        st.markdown(f"**The next run's network**{size}", width="stretch")
        undo = action_button(
            "Undo change", config, icon=":material/undo:", type="tertiary",
            disabled=not address.can_undo(),
        )  # fmt: skip
        if undo:
            address.undo_settings()
            st.rerun()
    with st.container():
        if not isinstance(planned, Network):
            st.error(plain(planned), icon=":material/error:")
    if isinstance(planned, GlassnetError):
        return
    subject = _subject(planned)
    editor = forms(subject.hidden) | {"failing": subject.failing}
    if st.session_state.pop("layer-opening", False):
        editor["open"] = st.session_state["layer-to-open"]
    if subject.model and subject.model.info.points:
        owner = config.model_dump_json(include={"dataset", "layers", "initialisation", "seed"})
        model = replace(subject.model, config=config)
        draggable_plane(
            "planned-plane", owner, model, load_dataset(config.dataset), config, _edit,
            label="the next run's layers, to edit", editor=editor,
        )  # fmt: skip
        return
    legend = "Click a layer to change it, or + to add one."
    if subject.reading:
        legend += " Its weights are still random, so it only guesses."
    network_diagram(
        "planned-diagram", subject, label="the next run's layers, to edit", height=height,
        room=room, on_event=_edit, editor=editor, legend=legend,
    )  # fmt: skip


def _subject(planned: Network | LayerError) -> Subject:
    config = address.settings()
    hidden, (shape, count) = tuple(config.hidden_layers()), outline(config.dataset)
    classes = tuple(map(str, range(count)))
    if isinstance(planned, LayerError):
        working = Network(hidden[: planned.index], shape, count)
        return Subject(working, hidden, classes, failing=planned.index)
    if not needs_download(config.dataset):
        dataset = load_dataset(config.dataset)
        classes = dataset.info.classes
        with suppress(GlassnetError):  # a fault in a user's layer is reported by training
            if reading := untrained(config, dataset):
                return Subject.of(reading.model, reading)
    return Subject(planned, hidden, classes)


def _edit(event: Event) -> None:
    if "shown" not in event:
        return
    try:
        address.set_settings(Edit.model_validate(event).applied_to(address.settings()))
    except GlassnetError as error:
        st.toast(plain(error), icon=":material/error:", duration="long")
