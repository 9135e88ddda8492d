"""A run as it trains: figures, its network reading an image, curves, and first-layer weights."""

from dataclasses import replace
from functools import lru_cache, partial
from html import escape
from typing import Any

import numpy as np
import streamlit as st

from engine.errors import GlassnetError
from engine.explain.budget import affordable
from engine.explain.diagram import Reading
from engine.explain.diagram.structure import input_names
from engine.explain.probing import first_weighted, picture_read, stage_weights
from engine.explain.snapshot import default_part
from engine.runs.locks import cores_are_taken
from engine.runs.run import CURVE, Run
from engine.training.config import RunConfig
from engine.training.model import Model
from engine.training.progress import State

from ..faults import fragment, guard
from ..figures.chart import chart
from ..figures.curves import training_curves
from ..figures.diagram import Subject, network_diagram, steady_units
from ..figures.images import gallery, headline_figures, signed_tiles, weight_tiles
from ..figures.named_weights import named_weights
from ..state import address
from ..text import percent
from .layer_editor import EDITING, open_editor
from .plane_view import run_plane

REFRESH_SECONDS = 0.8
STARTING_SECONDS = 0.1
GUESSES, GUESSING_SECONDS = 12, 0.02
SIZE: dict[str, Any] = {"height": 455, "room": 4}


def live_run(run: Run, state: State, as_change: bool) -> None:
    """Refreshes itself while the run trains, and the whole page when the status changes."""
    busy = state.active or run.busy  # a stopped run's worker still has the test set to score
    starting = state.status == "queued" and not cores_are_taken()
    every = STARTING_SECONDS if starting else REFRESH_SECONDS
    shown = state.status, address.choice(EDITING)
    fragment(_draw, every if busy else None)(run, shown, busy, as_change)


def _draw(run: Run, shown: tuple[str, object], busy: bool, as_change: bool) -> None:
    if not run.folder.exists():
        st.rerun()
    state, config, info = run.state(), run.config, run.record.dataset
    ended = busy and not state.active and not run.busy
    if ended or shown != (state.status, address.choice(EDITING)):
        st.rerun()
    curve = run.curve()
    done = min(state.step / state.steps_per_epoch / config.total_epochs, 1.0)
    latest = float(curve["val_accuracy"][-1]) if len(curve) and state.active else state.val_accuracy
    figures = _figures(state, config.total_epochs, latest, info.example)
    st.html(f'{figures}<progress value="{1 if state.status == "finished" else done:.3f}">')

    if info.points:
        left, right = st.container(), st.container()
    else:
        left, right = st.container(key="stacks-upwards").columns([16, 9])
    with right:
        figure = training_curves(curve, config, state, run.id)
        chart(figure, "curves", height=315, label="JCE and accuracy by epoch")
    if state.model_step is None:
        if not info.points:
            with left, guard():
                outline = Subject(run.network, config.hidden_layers(), info.classes)
                legend = "This run has no weights yet."
                network_diagram("run-diagram", outline, label=run.name, legend=legend, **SIZE)
        return
    edit = partial(open_editor, config.layers)
    if info.points:
        with left, guard():
            run_plane(run, state, edit)
        return
    # Pictures and figures come from the same weights: the latest, and in the end those in use.
    model = run.model("latest" if state.active else None)
    with left, guard():
        subject, guesses = _pictures(run, model)
        example = "an image" if info.has_images else "a row"
        reads = f"It reads {example}. " if subject.reading else ""
        network_diagram(
            "run-diagram", replace(subject, favoured=steady_units(run)), label=run.name,
            layersOpen=True, on_event=edit, **SIZE,
            legend=f"{reads}Orange adds, blue takes away. Point at anything to see its sum.",
        )  # fmt: skip
        if guesses:
            st.html(guesses)
    right.html(_first_layer(run, model, as_change))


def no_curves(config: RunConfig) -> None:
    """For a page with no run. It also has the chart's script ready for the first."""
    figure = training_curves(np.empty(0, CURVE), config, State(), "")
    chart(figure, "no-curves", height=420, label="Where the curves will be")


def _figures(state: State, epochs: int, accuracy: float | None, example: str) -> str:
    speed = state.images_per_second
    if state.status == "running":
        time = ("Time left", _duration(state.seconds_left))
    else:
        time = ("Training time", _duration(state.train_seconds))
    figures = (
        ("Status", state.status.title()),
        ("Epochs done", f"{state.epoch} of {epochs}"),
        ("Validation accuracy", percent(accuracy)),
        ("Test accuracy", percent(state.test_accuracy)),
        (f"{example.title()}s a second", f"{speed:,.0f}" if speed else "–"),
        time,
    )
    return headline_figures(dict(figures))


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds:.{int(seconds < 10)}f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@lru_cache(2)
def _first_layer(run: Run, model: Model, as_change: bool) -> str:
    weights = model.weights - run.snapshot(0)["weights"] if as_change else model.weights
    number, stage = first_weighted(model.network)
    W = next(iter(stage_weights(model.network, stage, weights).values()))
    since = ": change since the start" if as_change else ""
    if not model.info.has_images and (number, stage.kind) == (1, "dense"):
        names = input_names(model.network, model.info.feature_names)
        return f"<b>First-layer weights{since}</b>{named_weights(W, names, most=6)}"
    picture = picture_read(model.network, stage) if stage.kind in ("conv", "dense") else None
    channels = picture[2] if picture else 1
    tiles = weight_tiles(W, picture, most=max(1, 24 // channels) if W.ndim == 2 else 64)
    title = f"First-layer {'kernels' if W.ndim > 2 else 'weights'}"
    if picture and (shown := len(tiles) // min(channels, 8)) < W.shape[-1]:
        title += f", {shown} of {W.shape[-1]:,}"
    title += since
    return f"<b>{title}</b>{signed_tiles(tiles, title, aspect=4, height=84)}"


@lru_cache(2)
def _pictures(run: Run, model: Model) -> tuple[Subject, str]:
    """The network reading the first of some images, and its guesses for them all."""
    try:
        dataset = run.dataset()
    except GlassnetError as error:
        return Subject.of(model), f"<p>{escape(str(error))}</p>"
    part, rows = default_part(dataset)
    rows = rows[: affordable(model.network, GUESSES, GUESSING_SECONDS, fewest=1)]
    images, labels = dataset.images[rows], dataset.labels[rows]
    subject = Subject.of(model, Reading.of(model, images[0], int(labels[0])))
    if not model.info.has_images:
        return subject, ""
    guesses = model.logits(images).argmax(axis=1)
    captions = [model.classes[guess] for guess in guesses]
    pictures = gallery(images, captions, size=40, wrong=guesses != labels)
    return subject, f"<b>Its guesses</b> for {part} images{pictures}"
