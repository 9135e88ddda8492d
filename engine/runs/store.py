"""The folder of runs: making, listing, finding and deleting them."""

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ..data.catalog import load_dataset
from ..data.dataset import DatasetInfo
from ..errors import GlassnetError
from ..nn.layer import Array
from ..system.files import atomic_folder, home, remove_folder, write_json
from ..training.batches import Examples
from ..training.config import RunConfig
from ..training.pretrained import is_pretrained
from ..training.progress import State
from ..training.recipes import default_name
from ..training.trainer import checked_network
from ..training.user_layers import layer_versions
from . import locks
from .run import LONGEST_NAME, Record, Run, tidy_name
from .state import LEAVING_SECONDS, write_state

SOFTER = 0.1
"""Fine-tuning begins with logits this much smaller. The answers stay the same, but a head that is
sure of every training photo would leave the layers below it nothing to learn."""


def new_folder() -> Path:
    """Ids sort by age."""
    now = datetime.now(UTC)
    unique = f"{now.microsecond // 1000:03}{secrets.token_hex(2)}"
    return home() / "runs" / f"{now:%Y%m%d-%H%M%S}-{unique}"


@contextmanager
def new_run(folder: Path, name: str) -> Iterator[Run]:
    """A hidden run to fill, which appears at `folder` once whole. A name in use gets a number."""
    name = tidy_name(name)
    with ExitStack() as naming, atomic_folder(folder) as scratch:
        (scratch / "weights").mkdir()
        yield Run(scratch)
        naming.enter_context(locks.lock(locks.NAMES))  # held until the run has appeared
        taken = {run.name for run in all_runs()}
        numbered = (f"{name[: LONGEST_NAME - 10].strip()} ({n})" for n in range(2, len(taken) + 3))
        free = next(each for each in (name, *numbered) if each not in taken)
        (scratch / "name.txt").write_text(free, "utf-8")


def create_run(
    config: RunConfig,
    name: str | None = None,
    *,
    group: str = "",
    plain: bool = False,
    weights: Array | None = None,
    extra: Examples | None = None,
) -> Run:
    """A run that has not begun. It may start from `weights`, and train on `extra` examples too."""
    info = load_dataset(config.dataset).info
    network = checked_network(config, info, plain)
    if weights is None and config.start_from:
        config = with_source_id(config)
        weights = network.initial_weights(config.initialisation, np.random.default_rng(config.seed))
        _copy_layers(find_run(config.start_from), network.unpack(weights), config, info)
    folder = new_folder()
    with new_run(folder, name or free_name(default_name(config))) as run:
        record = Record(
            created=datetime.now(UTC),
            config=config,
            dataset=info,
            group=group,
            plain=plain,
            layer_versions=layer_versions(config.user_kinds),
        )
        write_json(run.folder / "run.json", record)
        write_state(run, State(status="paused"))
        if weights is not None:
            np.savez(run.folder / "start.npz", weights=weights)
        if extra:
            np.savez_compressed(run.folder / "extra.npz", images=extra[0], labels=extra[1])
    return Run(folder)


def with_source_id(config: RunConfig) -> RunConfig:
    """With an id in `start_from`, since a name can pass to another run."""
    if not config.start_from:
        return config
    try:
        return config.replace(start_from=find_run(config.start_from).id)
    except GlassnetError as error:
        raise GlassnetError(f"These settings start from another run's layers. {error}") from None


def built_on(runs: list[Run]) -> list[Run]:
    """The other runs that started from one of these, and cannot be repeated without it."""
    ids = {run.id for run in runs}
    return [run for run in list_runs() if run.config.start_from in ids and run.id not in ids]


def _copy_layers(
    source: Run, layers: list[dict[str, Array]], config: RunConfig, info: DatasetInfo
) -> None:
    """The hidden ones, and to fine-tune a pretrained network on its own dataset, the output too."""
    model = source.model()
    pretrained = is_pretrained(config) and is_pretrained(model.config)
    fine_tuning = pretrained and model.info.digest == info.digest
    copied = slice(None if fine_tuning else -1)
    ours, theirs = (
        [array for own in side[copied] for array in own.values()]
        for side in (layers, model.network.unpack(model.weights))
    )
    alike = pretrained or model.config.layers == config.layers
    if not alike or [a.shape for a in ours] != [a.shape for a in theirs]:
        raise GlassnetError(
            f'To start from "{source.name}", use its picture size and its layers: '
            f"{model.config.layers}."
        )
    for array, trained in zip(ours, theirs, strict=True):
        array[:] = trained
    for array in layers[-1].values() if fine_tuning else ():
        array *= SOFTER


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
    """Writes nothing, so it works on a full disk. Deleting twice is harmless.

    A worker that has the run finds it gone, and leaves.
    """
    with suppress(FileNotFoundError):
        remove_folder(run.folder)
    deadline = time.monotonic() + LEAVING_SECONDS
    while run.busy and time.monotonic() < deadline:
        time.sleep(locks.POLL_SECONDS)
    for name in (run.id, run.id + locks.LAUNCH):
        locks.forget(name)
