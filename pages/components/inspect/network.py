"""The network at one moment of training, reading an image forward or backward."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.errors import GlassnetError
from engine.explain.diagram import Reading, stages
from engine.explain.diagram.plane import nearest
from engine.explain.probing import first_weighted
from engine.explain.snapshot import Snapshot, default_part
from engine.nn.layer import Array
from engine.nn.network import Network
from engine.predict.answers import classify
from engine.training.model import Model

from ..faults import guard
from ..figures.diagram import Event, Subject, network_diagram, steady_units
from ..figures.plane import plane
from ..state import address
from ..state.choices import kept
from ..text import plain
from .details import OFF, layer_details, unit_details

PART = "inspect.part"
DIRECTIONS = ("Forward", "Backward")


def network_view(snapshot: Snapshot, controls: DeltaGenerator) -> None:
    model = snapshot.model()
    left, right = st.container(key="stacks").columns([5, 2], gap="medium")
    with controls:
        direction = kept(
            st.segmented_control, "Direction", "inspect.direction", DIRECTIONS[0],
            options=DIRECTIONS, required=True, label_visibility="collapsed",
        )  # fmt: skip
    every, (number, unit) = stages(model.network), _chosen(model.network)
    stage, reading = every[number], None
    off = unit is not None and stage is not every[-1] and address.choice(OFF) is True
    with right, st.container(), guard():
        image, label = _choose_image(snapshot, model)
        silenced = (stage, unit) if off and unit is not None else None
        reading = Reading.of(model, image, label, backward=direction == "Backward", off=silenced)
    with left:
        network_diagram(
            "inspect-diagram", Subject.of(model, reading, steady_units(snapshot.run)),
            label=f"{snapshot.run.name}, {direction.lower()}", height=465, chosen=(number, unit),
            on_event=_choose, layersOpen=True, unitsOpen=True, off=off,
        )  # fmt: skip
    with right:
        if unit is None or st.session_state.get("playing"):
            layer_details(snapshot, stage)
        else:
            unit_details(snapshot, stage, unit)


def _chosen(network: Network) -> tuple[int, int | None]:
    """A stage, and perhaps one of its units. At first, the first that has weights."""
    every = stages(network)
    match address.choice(PART):
        case [int(number), (int() | None) as unit] if 0 < number < len(every):
            return number, unit if unit in range(every[number].count) else None
    return first_weighted(network)[0], None


def _choose(event: Event) -> None:
    address.choose(PART, [event["stage"], event.get("unit")])
    address.choose(OFF, False)


def _choose_image(snapshot: Snapshot, model: Model) -> tuple[Array, int]:
    """With its label. The user's own picture counts as what the weights in use read it as."""
    picture, pad = st.session_state.get("last-picture", (None, False))
    with st.container(horizontal=True, vertical_alignment="center"):
        if (
            picture
            and model.info.has_images
            and kept(st.toggle, "My picture", "inspect.own", False)
        ):
            answer = classify(snapshot.run.model(), picture, pad=pad)
            st.caption(f"taken to be {plain(answer.label)}")
            return answer.pixels, answer.index
        try:
            dataset = snapshot.run.dataset()
        except GlassnetError as error:
            other = " A picture from Predict can still be shown." * model.info.has_images
            raise GlassnetError(f"{error}{other}") from None
        part, rows = default_part(dataset)
        name = f"{part.title()} {model.info.example}"
        together = st.container(horizontal=True, vertical_alignment="center", width="content")
        together.text(name)
        number = kept(
            together.number_input, name, "inspect.image", 1, min_value=1, max_value=len(rows),
            label_visibility="collapsed", width=130,
        )  # fmt: skip
    if model.info.points:
        points = dataset.images[rows]
        plane(
            "inspect-plane", model, dataset, height=250, marked=points[number - 1].tolist(),
            on_click=lambda x, y: address.choose("inspect.image", nearest(points, x, y) + 1),
        )  # fmt: skip
    return dataset.images[rows[number - 1]], int(dataset.labels[rows[number - 1]])
