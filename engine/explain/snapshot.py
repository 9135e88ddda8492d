"""A run at one step of its training: the thing that slow measurements are cached by."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..data.dataset import Dataset
from ..errors import GlassnetError
from ..nn.layer import Array
from ..runs.run import Run
from ..training.model import Model


@dataclass(frozen=True)
class Moment:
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
        return self.run.model(self.step)


def parts(dataset: Dataset) -> dict[str, Array]:
    """The rows to judge a network on, best first: training rows only if there are no others."""
    unseen = {"validation": dataset.validation, "test": dataset.test}
    return {name: rows for name, rows in unseen.items() if len(rows)} or {"training": dataset.train}


def sample(rows: Array, most: int) -> Array:
    """A fair sample of the rows, the same every time."""
    return np.random.default_rng(0).permutation(rows)[:most]


def default_part(dataset: Dataset) -> tuple[str, Array]:
    return next(iter(parts(dataset).items()))
