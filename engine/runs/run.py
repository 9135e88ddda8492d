"""One stored run, as its readers see it. docs/formats.md describes the folder."""

import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..data.catalog import load_dataset
from ..data.dataset import Dataset, DatasetInfo
from ..errors import GlassnetError
from ..nn.layer import Array
from ..nn.network import Network
from ..system.files import Versioned, atomic_file, patiently, read_json
from ..training.batches import Examples
from ..training.config import RunConfig
from ..training.model import Model
from ..training.progress import Point, Progress, State
from ..training.user_layers import Versions, changes_since, layer_versions
from . import locks

CURVE = np.dtype([(name, "<f8") for name in Point._fields])
LONGEST_NAME = 200
RECOVERED = "Its state.json is damaged, so its figures come from its checkpoint. Resume mends it."


class Record(Versioned, frozen=True):
    """What a run is."""

    created: datetime
    config: RunConfig
    dataset: DatasetInfo
    group: str = ""
    """Shared by runs that belong together, such as a sweep's trials."""
    plain: bool = False
    """Whether it trains with the textbook code alone."""
    layer_versions: Versions = ()
    """Of the user's own layers in it, when it was made."""


@dataclass(frozen=True)
class Run:
    """Always reads the disk, so it is never out of date. A fault there raises GlassnetError."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        try:
            name = patiently((self.folder / "name.txt").read_bytes)
            return name.decode(errors="replace") or self.id
        except OSError:
            return self.id

    @property
    def exists(self) -> bool:
        return self.folder.is_dir()

    def require(self) -> None:
        if not self.exists:
            raise GlassnetError("This run has been deleted.")

    def rename(self, name: str) -> None:
        name = tidy_name(name)
        with locks.lock(locks.NAMES):
            self.require()
            others = (Run(folder) for folder in self.folder.parent.glob("[!.]*/"))
            if name != self.name and any(other.name == name for other in others):
                raise name_in_use(name)
            with atomic_file(self.folder / "name.txt") as file:
                file.write(name.encode())

    @property
    def record(self) -> Record:
        try:
            return read_json(self.folder / "run.json", Record, f"Run {self.id}")
        except GlassnetError:
            self.require()
            raise

    @property
    def config(self) -> RunConfig:
        return self.record.config

    @property
    def network(self) -> Network:
        record = self.record
        return record.config.network(record.dataset.shape, len(record.dataset.classes))

    @property
    def layer_changes(self) -> str:
        """A sentence if its user's layers are no longer those that it was made with."""
        return changes_since(self.record.layer_versions)

    @property
    def busy(self) -> bool:
        """Whether a worker owns this run, or is being started for it."""
        return locks.is_held(self.id) or locks.is_held(self.id + locks.LAUNCH)

    def state(self) -> State:
        state = self._stored_state()
        if state.active and not self.busy:
            state = self._stored_state()  # it may have ended in good order just now
            if state.active:
                ended = {"status": "interrupted", "seconds_left": None, "features_done": None}
                return state.model_copy(update=ended)
        return state

    def _stored_state(self) -> State:
        try:
            return read_json(self.folder / "state.json", State, f"Run {self.id}")
        except GlassnetError:
            self.require()
            if not (saved := self.checkpoint()):
                raise
            return state_at(saved, status="interrupted", message=RECOVERED)

    def checkpoint(self) -> Progress | None:
        """Where it would resume from."""
        path = self.folder / "checkpoint.npz"
        if not path.exists():
            return None
        try:
            return Progress.model_validate_json(self.arrays(path)["progress"].tobytes())
        except (KeyError, ValueError):
            raise GlassnetError(f"Run {self.id} is damaged: {path.name} is unreadable.") from None

    def curve(self) -> Array:
        """A record array with the fields of Point: `run.curve()["val_accuracy"]`."""
        self.require()
        path = self.folder / "curve.bin"
        data = patiently(path.read_bytes) if path.exists() else b""
        return np.frombuffer(data, CURVE, len(data) // CURVE.itemsize)

    def snapshots(self) -> list[int]:
        """The steps whose weights are kept."""
        paths = (self.folder / "weights").glob("*.npz")
        return sorted(int(path.stem) for path in paths if path.stem.isdecimal())

    def snapshot_path(self, step: int) -> Path:
        return self.folder / "weights" / f"{step}.npz"

    def snapshot(self, step: int) -> dict[str, Array]:
        """`weights`, and `updates`: the size of the latest step in each layer's W, or 0."""
        arrays = self.arrays(self.snapshot_path(step))
        if "weights" in arrays and (frozen := self.folder / "frozen.npz").exists():
            parts = arrays["weights"], self.arrays(frozen).get("weights", np.empty(0))
            arrays = arrays | {"weights": _joined(_Parts(tuple(map(id, parts)), parts))}
        if arrays.get("weights", np.empty(0)).shape != (self.network.size,):
            raise GlassnetError(f"Run {self.id} is damaged: its weights do not fit its layers.")
        return arrays

    def arrays(self, path: Path) -> dict[str, Array]:
        try:
            return patiently(lambda: _read_arrays(path, path.stat().st_mtime_ns))
        except FileNotFoundError:
            self.require()
            raise GlassnetError(f"Run {self.id} no longer has {path.name}.") from None
        except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile, zlib.error):
            raise GlassnetError(f"Run {self.id} is damaged: {path.name} is unreadable.") from None

    def model(self, step: int | Literal["latest"] | None = None) -> Model:
        """The network that predicts, or the one at any of `snapshots()`."""
        for _ in range(2):  # a quick run can thin a snapshot away just after naming it
            with suppress(GlassnetError):
                return self._model(step)
        return self._model(step)

    def _model(self, step: int | Literal["latest"] | None) -> Model:
        record, state = self.record, self.state()
        if step is None or step == "latest":
            step = max(self.snapshots(), default=None) if step else state.model_step
        if step is None:
            raise GlassnetError(f'"{self.name}" has no weights yet: its training has not begun.')
        temperature = state.temperature if step == state.best_step else 1.0
        weights = self.snapshot(step)["weights"]
        layers = layer_versions(kinds) if (kinds := record.config.user_kinds) else ()
        return _kept_model(_Source(record, layers, temperature, id(weights), weights))

    @property
    def taught(self) -> bool:
        """Whether it has extra examples, which its settings alone would not bring back."""
        return (self.folder / "extra.npz").exists()

    def start_weights(self) -> Array | None:
        """Those that it was given in place of random ones."""
        path = self.folder / "start.npz"
        return self.arrays(path)["weights"] if path.exists() else None

    def extra_examples(self) -> Examples | None:
        """Those that it trains on beside its dataset's."""
        if not (path := self.folder / "extra.npz").exists():
            return None
        return self.arrays(path)["images"], self.arrays(path)["labels"]

    def weights_in_use(self) -> str:
        """Which weights `model()` has, in words."""
        state, record = self.state(), self.record
        if state.best_step is None:
            return f"step {state.model_step or 0}, before the end of the first epoch"
        chosen = record.dataset.can_choose and record.config.keep != "last"
        return f"epoch {state.best_epoch}, {'the best on validation' if chosen else 'the last'}"

    def dataset(self) -> Dataset:
        """The very examples that this run was trained and scored on."""
        info = self.record.dataset
        dataset = load_dataset(info.name)
        if (dataset.info.digest, dataset.info.split_digest) != (info.digest, info.split_digest):
            raise GlassnetError(
                f'The dataset "{info.name}" has changed since this run was made. The run still '
                "predicts; train a new one to use the new data."
            )
        return dataset


def state_at(progress: Progress, **fields: Any) -> State:
    model_step = progress.step if progress.best_step is None else progress.best_step
    return State.model_validate(progress.model_dump() | {"model_step": model_step} | fields)


def name_in_use(name: str) -> GlassnetError:
    return GlassnetError(f'There is already a run "{name}". Choose another name.')


def tidy_name(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise GlassnetError(f"A name needs 1 to {LONGEST_NAME} characters.")
    return name


@dataclass(frozen=True)
class _Source:
    """Equal for the very same array, which `_read_arrays` gives until its file changes."""

    record: Record
    layers: Versions
    temperature: float
    identity: int
    weights: Array = field(compare=False)


@lru_cache(2)
def _kept_model(source: _Source) -> Model:
    """A model that is asked for again has its recordings ready."""
    return Model(source.record.config, source.record.dataset, source.weights, source.temperature)


@dataclass(frozen=True)
class _Parts:
    """Equal for the very same arrays."""

    identities: tuple[int, ...]
    arrays: tuple[Array, ...] = field(compare=False)


@lru_cache(4)
def _joined(parts: _Parts) -> Array:
    whole = np.concatenate(parts.arrays, axis=None)
    whole.flags.writeable = False
    return whole


@lru_cache(6)
def _read_arrays(path: Path, modified: int) -> dict[str, Array]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        arrays = dict(stored)
    for array in arrays.values():
        array.flags.writeable = False
    return arrays
