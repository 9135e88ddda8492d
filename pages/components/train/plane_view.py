"""Networks that read points, on the Train page. Their weights can be dragged, and trained on."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import streamlit as st

from engine.data.dataset import Dataset
from engine.data.user_datasets import stamp
from engine.explain.snapshot import film_of
from engine.runs.run import Run
from engine.training.config import RunConfig
from engine.training.model import Model
from engine.training.progress import State

from ..faults import fragment
from ..figures.diagram import Event, plane_diagram
from ..runs.run_picker import begin
from ..state import address

HEIGHT = 458
ACTIONS = {"train": "Train on from these weights", "undo": "Undo the dragging"}


def run_plane(run: Run, state: State, on_event: Callable[[Event], None]) -> None:
    """The run as a film, which grows while it trains."""
    film, dataset = _film(run, state, stamp(run.config.dataset))
    draggable_plane(
        "run-plane", run.id, film, dataset, run.config, on_event, label=run.name, filmName=run.id,
        growing=state.active, layersOpen=True,
    )  # fmt: skip


@lru_cache(2)
def _film(run: Run, state: State, dataset_stamp: int) -> tuple[dict[float, Model], Dataset]:
    return film_of(run), run.dataset()


def draggable_plane(*arguments: Any, **extras: Any) -> None:
    fragment(_draw)(*arguments, **extras)


def _draw(
    key: str,
    owner: object,
    models: Model | Mapping[float, Model],
    dataset: Dataset,
    config: RunConfig,
    on_event: Callable[[Event], None],
    **extras: Any,
) -> None:
    """Dragged weights last while `owner`, which stands for the network, is the same."""
    state, slot = st.session_state, f"{key}-dragged"
    dragged: Model | None = state.get(slot, {}).get(owner)
    if event := state.pop(f"{key}-event", None):
        if event["action"] == "train" and dragged:
            del state[slot]
            begin(_onward(config), weights=dragged.weights)
        elif event["action"] == "undo":
            state[slot] = {}
        else:
            on_event(event)
        st.rerun()
    if dragged:
        extras["growing"] = False
    plane_diagram(
        key, dragged or models, dataset, height=HEIGHT, actions=ACTIONS if dragged else {},
        on_drag=lambda model: state.update({slot: {owner: model}}),
        on_event=lambda event: state.update({f"{key}-event": event}),
        **extras,
    )  # fmt: skip


def _onward(config: RunConfig) -> RunConfig:
    """The sidebar's settings, as for any new run, unless they are for another network."""
    planned = address.settings()
    fits = (planned.dataset, planned.layers) == (config.dataset, config.layers)
    return planned if fits else config.replace(rate_changes=(), cycles=(), start_from="")
