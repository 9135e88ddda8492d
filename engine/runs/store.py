"""The folder of runs: making, listing, finding and deleting them."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ..data.catalog import load_dataset
from ..errors import GlassnetError
from ..nn.layer import Array
from ..system.files import atomic_folder, home, remove_folder, write_json
from ..training.batches import Examples
from ..training.config import RunConfig
from ..training.progress import State
from ..training.trainer import checked_network
from . import control, locks
from .run import Record, Run, tidy_name


def new_folder() -> Path:
    """Ids sort by age."""
    now = datetime.now(UTC)
    unique = f"{now.microsecond // 1000:03}{secrets.token_hex(2)}"
    return home() / "runs" / f"{now:%Y%m%d-%H%M%S}-{unique}"


def create_run(
    config: RunConfig,
    name: str | None = None,
    *,
    group: str = "",
    weights: Array | None = None,
    extra: Examples | None = None,
) -> Run:
    """A run that has not begun. It may start from `weights`, and train on `extra` examples too."""
    info = load_dataset(config.dataset).info
    network = checked_network(config, info)
    if weights is None and config.start_from:
        weights = network.initial_weights(config.initialisation, np.random.default_rng(config.seed))
        _copy_hidden_layers(find_run(config.start_from), network.unpack(weights), config)
    name = tidy_name(name or free_name(config.preset or "run"))
    folder = new_folder()
    with atomic_folder(folder) as scratch:
        (scratch / "weights").mkdir()
        record = Record(created=datetime.now(UTC), config=config, dataset=info, group=group)
        write_json(scratch / "run.json", record)
        write_json(scratch / "state.json", State(status="paused"))
        Run(scratch).rename(name)
        if weights is not None:
            np.savez(scratch / "start.npz", weights=weights)
        if extra:
            np.savez_compressed(scratch / "extra.npz", images=extra[0], labels=extra[1])
    return Run(folder)


def _copy_hidden_layers(source: Run, layers: list[dict[str, Array]], config: RunConfig) -> None:
    model = source.model()
    theirs = model.network.unpack(model.weights)
    shapes = [[a.shape for own in side[:-1] for a in own.values()] for side in (theirs, layers)]
    if model.config.layers != config.layers or shapes[0] != shapes[1]:
        raise GlassnetError(
            f'To start from "{source.name}", use its picture size and its layers: '
            f"{model.config.layers}."
        )
    for own, trained in zip(layers[:-1], theirs[:-1], strict=True):
        for name, array in own.items():
            array[:] = trained[name]


def free_name(stem: str) -> str:
    taken = {run.name for run in all_runs()}
    return next(name for n in range(1, len(taken) + 2) if (name := f"{stem}-{n}") not in taken)


def all_runs() -> list[Run]:
    """Newest first, without opening any."""
    folders = sorted((home() / "runs").glob("[!.]*/"), key=lambda path: path.name, reverse=True)
    return [Run(folder) for folder in folders]


def survey_runs() -> tuple[list[Run], dict[Run, str]]:
    """The runs that open, newest first, and the reason for each that does not."""
    good, bad = [], {}
    for run in all_runs():
        try:
            _ = run.record, run.state()
            good.append(run)
        except GlassnetError as error:
            bad[run] = str(error)
    return good, bad


def list_runs() -> list[Run]:
    """The runs that open, newest first."""
    return survey_runs()[0]


def find_run(id_or_name: str) -> Run:
    runs = all_runs()
    found = [run for run in runs if run.id == id_or_name] or [
        run for run in runs if run.name == " ".join(id_or_name.split())
    ]
    if len(found) > 1:
        ids = ", ".join(run.id for run in found[:10])
        raise GlassnetError(f'{len(found)} runs are named "{id_or_name}". Use an id: {ids}.')
    if not found:
        raise GlassnetError(f'There is no run "{id_or_name}".')
    return found[0]


def delete_run(run: Run) -> None:
    """Ends its training first, if need be. Deleting twice is harmless."""
    with suppress(FileNotFoundError):
        control.pause(run)
        with control.claim(run, patience=20):
            remove_folder(run.folder)
    for name in (run.id, f"{run.id}-launch"):
        with suppress(OSError):
            locks.forget(name)
