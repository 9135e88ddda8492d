"""A run at one step of its training: the thing that slow measurements are cached by."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np

from ..data.dataset import ENOUGH_TO_CHOOSE, Dataset
from ..errors import GlassnetError
from ..nn.calibration import fit_temperature
from ..nn.layer import Array
from ..nn.loss import score
from ..runs.run import Run
from ..training.batches import Feed
from ..training.config import RunConfig
from ..training.model import Model
from .budget import BATCH_NUMBERS, affordable, batches

CALIBRATION_IMAGES, CALIBRATION_SECONDS = 1000, 0.05
SCORED_IMAGES, SCORING_SECONDS = 1000, 0.3


@dataclass(frozen=True)
class Snapshot:
    """It holds no weights, so a cache full of these stays small."""

    run: Run
    step: int
    written: int
    """When the snapshot was made. A resumed run can pass a step again, with other weights."""

    @classmethod
    def of(cls, run: Run, step: int | None = None) -> Self:
        """One of `run.snapshots()`, or else the weights that predict."""
        step = (run.state().model_step or 0) if step is None else step
        try:
            return cls(run, step, run.snapshot_path(step).stat().st_mtime_ns)
        except FileNotFoundError:
            raise GlassnetError(f'"{run.name}" has no weights for step {step:,}.') from None

    def model(self) -> Model:
        """Calibrated, as the weights that predict are, so that steps can be compared."""
        model, state = self.run.model(self.step), self.run.state()
        if state.best_step in (None, self.step) or not model.info.can_choose:
            return model
        return _with_temperature(model, _temperature(self) or state.temperature)


@lru_cache(200)
def _temperature(snapshot: Snapshot) -> float | None:
    """None if the dataset has gone, or if enough images would take too long."""
    model = snapshot.run.model(snapshot.step)
    most = min(CALIBRATION_IMAGES, BATCH_NUMBERS // len(model.classes))
    count = affordable(model.network, most, CALIBRATION_SECONDS)
    if count < ENOUGH_TO_CHOOSE:
        return None
    try:
        dataset = snapshot.run.dataset()
    except GlassnetError:
        return None
    rows = dataset.validation[:count]
    Z = [model.logits(dataset.images[some]) for some in batches(model.network, rows)]
    return fit_temperature(np.concatenate(Z), dataset.labels[rows])


@lru_cache(2)
def _with_temperature(model: Model, temperature: float) -> Model:
    """A model that is asked for again has its recordings ready."""
    return replace(model, temperature=temperature)


_in_films: WeakValueDictionary[Snapshot, Model] = WeakValueDictionary()


def film_of(run: Run) -> dict[float, Model]:
    """By epoch, the network at every step that is kept. None is calibrated, so that none jumps.

    While an earlier film of the run is in use, this one has the very same models where it can.
    """
    record, per_epoch, film = run.record, run.state().steps_per_epoch, {}
    for step in run.snapshots():
        with suppress(GlassnetError):  # a run that is training drops some as it adds others
            if not (model := _in_films.get(snapshot := Snapshot.of(run, step))):
                model = Model(record.config, record.dataset, run.snapshot(step)["weights"])
            film[step / per_epoch] = _in_films[snapshot] = model
    return film or {0: run.model()}


def parts(dataset: Dataset) -> dict[str, Array]:
    """The rows to judge a network on, best first: training rows only if there are no others."""
    unseen = {"validation": dataset.validation, "test": dataset.test}
    return {name: rows for name, rows in unseen.items() if len(rows)} or {"training": dataset.train}


def sample(rows: Array, most: int) -> Array:
    """A fair sample of the rows, the same every time."""
    return np.random.default_rng(0).permutation(rows)[:most]


def default_part(dataset: Dataset) -> tuple[str, Array]:
    return next(iter(parts(dataset).items()))


def training_sample(config: RunConfig, dataset: Dataset, most: int) -> Array:
    """A fixed, fair sample of the dataset's rows that those settings train on."""
    return sample(Feed(config.replace(pen_styles=0), dataset).rows, most)


class Score(NamedTuple):
    jce: float
    accuracy: float
    chance: float
    """The accuracy of always giving the commonest label."""


def training_score(model: Model, dataset: Dataset) -> Score:
    """On an affordable sample of the images that the model was trained on."""
    count = affordable(model.network, SCORED_IMAGES, SCORING_SECONDS, fewest=24)
    rows = training_sample(model.config, dataset, count)
    pieces = batches(model.network, rows)
    scores = [score(model.logits(dataset.images[s]), dataset.labels[s]) for s in pieces]
    jce, accuracy = np.average(scores, 0, [len(some) for some in pieces]).tolist()
    return Score(jce, accuracy, float(np.bincount(dataset.labels[rows]).max() / len(rows)))
