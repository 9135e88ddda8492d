"""train, resume and fine-tune."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..data.builtin import needs_download
from ..data.catalog import load_dataset
from ..errors import GlassnetError
from ..runs import control, worker
from ..runs.run import Run, name_in_use, tidy_name
from ..runs.store import all_runs, create_run, find_run
from ..runs.unfreezing import keep_if_better, unfreeze
from ..training.config import RunConfig
from ..training.presets import DEFAULT_PRESET, PRESETS, preset, read_config
from ..training.pretrained import NOTICE, accept_weights, fetch_weights, needs_weights
from ..training.progress import State
from ..training.recipes import preset_for, usual_preset
from .output import (
    AsJson,
    RunName,
    percent,
    print_runs,
    progress_bar,
    run_fields,
    warn_of_changed_layers,
)

Preset = Annotated[str | None, typer.Option("--preset", help=f"One of {', '.join(PRESETS)}.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", help="A JSON file of settings.")]
DatasetName = Annotated[str | None, typer.Option("--dataset", help="See `data list`.")]


def chosen_config(name: str | None, file: Path | None = None, **options: object) -> RunConfig:
    """The preset, then the file, then the options that were given."""
    if file:
        config = read_config(file, name)
    elif dataset := str(options.get("dataset") or ""):
        config = preset_for(name or usual_preset(dataset), dataset)
    else:
        config = preset(name or DEFAULT_PRESET)
    return config.replace(**{key: value for key, value in options.items() if value is not None})


def with_dataset(config: RunConfig) -> RunConfig:
    """The same config, once its dataset and any pretrained weights have been downloaded."""
    if needs_download(config.dataset):
        with progress_bar() as show:
            load_dataset(config.dataset, lambda done: show("Downloading Fashion-MNIST", done))
    if needs_weights(config):
        print(NOTICE, file=sys.stderr)
        with progress_bar() as show:
            fetch_weights(lambda done: show("Downloading MobileNetV3", done))
    return config


def train(
    preset: Preset = None,
    config: ConfigFile = None,
    dataset: DatasetName = None,
    epochs: Annotated[
        int | None, typer.Option(help="Passes through the training examples.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same weights.")] = None,
    name: Annotated[str | None, typer.Option(help="What to call the run.")] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Use the textbook code alone.")] = False,
    weights: Annotated[
        Path | None, typer.Option(help="The pretrained file or its folder, with no network.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train a new run. Ctrl-C pauses it."""
    settings = chosen_config(preset, config, dataset=dataset, epochs=epochs, seed=seed)
    if name and tidy_name(name) in {run.name for run in all_runs()}:
        raise name_in_use(tidy_name(name))  # numbered, later commands would find the older run
    if weights:
        accept_weights(weights)
    run = create_run(with_dataset(settings), name, plain=plain)
    _report(run, _train_here(run), as_json)


def fine_tune(run: RunName, as_json: AsJson = False) -> None:
    """Let a photos run's last blocks learn too, in a copy that is kept if validation improves."""
    state = _train_here(copy := unfreeze(find_run(run)))
    if state.status == "finished" and not (verdict := keep_if_better(copy)).kept:
        print(verdict.text, file=sys.stderr)
        copy, state = verdict.run, verdict.run.state()
    _report(copy, state, as_json)


def resume(
    run: RunName,
    epochs: Annotated[int | None, typer.Option(help="Add this many epochs.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="Go on at this rate.")] = None,
    as_json: AsJson = False,
) -> None:
    """Carry on from a run's last checkpoint."""
    warn_of_changed_layers(found := find_run(run))
    _report(found, _train_here(found, more_epochs=epochs, learning_rate=learning_rate), as_json)


def on_ctrl_c(halt: Callable[[], object]) -> None:
    """The first Ctrl-C asks for an orderly halt, and a second one ends the program at once."""

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        halt()

    signal.signal(signal.SIGINT, handle)


def _train_here(run: Run, **options: Any) -> State:
    on_ctrl_c(lambda: control.pause(run))
    awaited = {""}
    with progress_bar() as show:

        def watch(state: State) -> None:
            total = run.config.total_epochs
            text = f"Epoch {state.epoch}/{total}, validation {percent(state.val_accuracy)}"
            waiting = state.status == "queued"
            if waiting and (other := control.waiting_for(run)) not in awaited:
                awaited.add(other)
                print(f"Queued: waiting for {other}.", file=sys.stderr)
            if state.features_done is not None:
                show("Looking at each picture once", state.features_done)
            else:
                show("Queued" if waiting else text, state.step / state.steps_per_epoch / total)

        return worker.train(run, watch=watch, **options)


def _report(run: Run, state: State, as_json: bool) -> None:
    print_runs([run_fields(run)], as_json)
    if state.status in ("diverged", "failed", "interrupted"):
        raise GlassnetError(state.message)
    if state.status == "paused":
        print(f"Paused. `glassnet resume {run.id}` carries on.", file=sys.stderr)
        raise typer.Exit(130)
    if not as_json:
        print(f"{state.message} It predicts with {run.weights_in_use()}.".strip())
