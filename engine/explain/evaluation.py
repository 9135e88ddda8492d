"""How right a network is on one part of its dataset, and where it is wrong."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np

from ..nn.layer import Array
from ..nn.loss import softmax
from .budget import OnProgress, batches, unheard
from .snapshot import Snapshot, parts

Z_95 = 1.959964
BINS, FEWEST_IN_BIN = 10, 10


def interval(right: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share. Unlike p ± 2σ, it holds near 0% and 100% too."""
    middle = right + Z_95**2 / 2
    half = Z_95 * sqrt(right * (total - right) / total + Z_95**2 / 4)
    return max((middle - half) / (total + Z_95**2), 0), min((middle + half) / (total + Z_95**2), 1)


@dataclass(frozen=True, eq=False)
class Reliability:
    """Answers sorted into bins of confidence. Empty bins are left out."""

    confidence: Array
    accuracy: Array
    counts: Array

    @property
    def error(self) -> float:
        """The mean gap between confidence and accuracy: the expected calibration error."""
        return float(np.average(abs(self.confidence - self.accuracy), weights=self.counts))

    def well_filled(self) -> "Reliability":
        """Without the bins that hold too few images to mean much, unless all do."""
        kept = self.counts >= (FEWEST_IN_BIN if self.counts.max() >= FEWEST_IN_BIN else 1)
        return Reliability(self.confidence[kept], self.accuracy[kept], self.counts[kept])


def reliability(confidence: Array, right: Array) -> Reliability:
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    counts = np.bincount(bins)
    used = counts > 0
    claimed, achieved = (np.bincount(bins, v)[used] / counts[used] for v in (confidence, right))
    return Reliability(claimed, achieved, counts[used])


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every array has an entry for each image."""

    classes: tuple[str, ...]
    rows: Array
    labels: Array
    answers: Array
    confidence: Array
    raw_confidence: Array
    """Before calibration."""

    @property
    def right(self) -> Array:
        return np.asarray(self.answers == self.labels)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        return interval(int(self.right.sum()), len(self.rows))

    def most_confused(self, most: int, including: Collection[int] = ()) -> Array:
        """All the classes in order, or the `most` that are in the most mistakes."""
        wrong = ~self.right
        trouble = self._counts(self.labels[wrong]) + self._counts(self.answers[wrong])
        trouble[list(including)] = trouble.max() + 1
        return np.sort(np.argsort(-trouble, kind="stable")[:most])

    def confusion(self, classes: Array) -> Array:
        """Counts among those classes, with a row for each true one and a column for each answer."""
        k, places = len(classes), np.full(len(self.classes), -1)
        places[classes] = np.arange(k)
        row, column = places[self.labels], places[self.answers]
        cells = (row * k + column)[(row >= 0) & (column >= 0)]
        return np.bincount(cells, minlength=k * k).reshape(k, k)

    def by_class(self) -> dict[str, Array]:
        """NaN marks a share of nothing, such as the precision of an answer never given."""
        hits, images, answers = map(
            self._counts, (self.labels[self.right], self.labels, self.answers)
        )
        with np.errstate(invalid="ignore"):
            shares = {"Precision": hits / answers, "Recall": hits / images}
            return shares | {"F1": 2 * hits / (images + answers), "Count": images}

    def find(self, label: int | None = None, answer: int | None = None) -> Array:
        """The positions of one cell's images, most confident first.

        With a class left open, they are the mistakes in a whole row, column, or matrix.
        """
        chosen = ~self.right if None in (label, answer) else np.ones(len(self.rows), bool)
        for wanted, found in ((label, self.labels), (answer, self.answers)):
            if wanted is not None:
                chosen &= found == wanted
        places = np.flatnonzero(chosen)
        return places[np.argsort(-self.confidence[places], kind="stable")]

    def _counts(self, classes: Array) -> Array:
        return np.bincount(classes, minlength=len(self.classes))


def evaluate(snapshot: Snapshot, part: str, progress: OnProgress = unheard) -> Evaluation:
    """`part` is one of the dataset's `parts`. Work that is interrupted carries on next time."""
    model, dataset = snapshot.model(), snapshot.run.dataset()
    rows, scored = parts(dataset)[part], _scored(snapshot, part, model.temperature)
    pieces = batches(model.network, rows)
    for index, some in enumerate(pieces):
        if index not in scored:
            progress(index / len(pieces))
            Z = model.logits(dataset.images[some])
            sure = (softmax(Z / T).max(axis=1) for T in (model.temperature, 1))
            scored[index] = (Z.argmax(axis=1), *sure)
    columns = zip(*(scored[index] for index in range(len(pieces))), strict=True)
    return Evaluation(model.classes, rows, dataset.labels[rows], *map(np.concatenate, columns))


@lru_cache(8)
def _scored(snapshot: Snapshot, part: str, temperature: float) -> dict[int, tuple[Array, ...]]:
    """By batch: answers, confidence and raw confidence. `evaluate` fills it."""
    return {}
