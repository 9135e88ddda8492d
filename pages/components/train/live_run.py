"""A run as it trains: figures, progress, curves, first-layer weights and sample guesses."""

from functools import lru_cache
from html import escape

import numpy as np
import streamlit as st

from engine.data.builtin import needs_download
from engine.data.catalog import load_dataset
from engine.errors import GlassnetError
from engine.nn.convolution import Conv
from engine.runs.locks import cores_are_taken
from engine.runs.run import CURVE, Run
from engine.training.config import RunConfig
from engine.training.model import Model
from engine.training.progress import State

from ..chart import chart
from ..curves import training_curves
from ..faults import fragment
from ..images import gallery, headline_figures, signed_tiles, weight_tiles
from ..text import percent

REFRESH_SECONDS = 0.6
STARTING_SECONDS = 0.1
GUESSES = 12


def live_run(run: Run, state: State, as_change: bool) -> None:
    """Refreshes itself while the run trains, and the whole page when the status changes."""
    busy = state.active or run.busy  # a stopped run's worker still has the test set to score
    starting = state.status == "queued" and not cores_are_taken()
    every = STARTING_SECONDS if starting else REFRESH_SECONDS
    fragment(_draw, every if busy else None)(run, state.status, busy, as_change)


def _draw(run: Run, status: str, busy: bool, as_change: bool) -> None:
    if not run.folder.exists():
        st.rerun()
    state, config = run.state(), run.config
    if state.status != status or (busy and not state.active and not run.busy):
        st.rerun()
    curve = run.curve()
    done = min(state.step / state.steps_per_epoch / config.total_epochs, 1.0)
    latest = float(curve["val_accuracy"][-1]) if len(curve) and state.active else state.val_accuracy
    st.html(_figures(state, config.total_epochs, latest))
    st.progress(1.0 if state.status == "finished" else done)

    left, right = st.columns([3, 2], gap="medium")
    with left:
        figure = training_curves(curve, config, state, run.id)
        chart(figure, "curves", height=440, label="JCE and accuracy by epoch")
    if state.model_step is not None:
        with right:
            st.html(_pictures(run, state.step, state.train_seconds, as_change))


def preview(config: RunConfig) -> None:
    """For a page with no run. It also has the chart's script and the data ready for the first."""
    left, right = st.columns([3, 2], gap="medium")
    with left:
        figure = training_curves(np.empty(0, CURVE), config, State(), "")
        chart(figure, "no-curves", height=380, label="Where the curves will be")
    if not needs_download(config.dataset):
        dataset = load_dataset(config.dataset)
        rows = dataset.train[:: max(len(dataset.train) // 24, 1)][:24]
        captions = [dataset.info.classes[label] for label in dataset.labels[rows]]
        title = f"<p><b>Some of the {len(dataset.train):,} training images</b></p>"
        right.html(title + gallery(dataset.images[rows], captions, size=52))


def _figures(state: State, epochs: int, accuracy: float | None) -> str:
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
        ("Images a second", f"{speed:,.0f}" if speed else "–"),
        time,
    )
    return headline_figures(dict(figures))


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds:.{int(seconds < 10)}f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@lru_cache(8)
def _pictures(run: Run, step: int, seconds: float, as_change: bool) -> str:
    """`seconds` tells a step from the same step trained again, after a divergence."""
    step, model = max(run.snapshots(), default=step), run.model("latest")  # a quick run moves on
    network = model.network
    index = next(i for i, own in enumerate(network.parameters) if "W" in own)
    weights = model.weights - run.snapshot(0)["weights"] if as_change else model.weights
    picture = [shape for shape in network.shapes[: index + 1] if len(shape) == 3][-1]
    W = network.unpack(weights)[index]["W"]
    tiles = weight_tiles(W, picture, most=32 // picture[2] if W.ndim == 2 else 64)
    what = "kernels" if isinstance(network.layers[index], Conv) else "weights"
    shown = len(tiles) // picture[2]
    title = f"First-layer {what}" + (f", {shown} of {W.shape[-1]}" if shown < W.shape[-1] else "")
    title += ": change since the start" if as_change else ""
    return (
        f"<p><b>{title}</b> at step {step:,}</p>{signed_tiles(tiles, title, height=200)}"
        + _guesses(run, model)
    )


def _guesses(run: Run, model: Model) -> str:
    try:
        dataset = run.dataset()
    except GlassnetError as error:
        return f"<p>{escape(str(error))}</p>"
    part = "validation" if len(dataset.validation) else "training"
    rows = (dataset.validation if len(dataset.validation) else dataset.train)[:GUESSES]
    guesses = model.logits(dataset.images[rows]).argmax(axis=1)
    captions = [model.classes[guess] for guess in guesses]
    pictures = gallery(
        dataset.images[rows], captions, size=52, wrong=guesses != dataset.labels[rows]
    )
    return f'<p style="margin-top:12px"><b>Its guesses</b> for some {part} images</p>{pictures}'
