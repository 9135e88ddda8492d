"""How right a network is on one part of its dataset, and where it is wrong."""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np

from ..nn.layer import Array
from ..nn.loss import softmax
from .snapshot import Moment, parts

Z_95 = 1.959964
BINS, FEWEST_IN_BIN = 10, 10
CHUNK = 2000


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

    def confusion(self) -> Array:
        """Counts, with a row for each true class and a column for each answer."""
        k = len(self.classes)
        return np.bincount(self.labels * k + self.answers, minlength=k * k).reshape(k, k)

    def commonest_mistake(self) -> tuple[int, int]:
        """(true class, answer); with no mistakes, the first image's cell."""
        counts = self.confusion()
        np.fill_diagonal(counts, 0)
        label, answer = divmod(int(counts.argmax()), len(counts))
        return (label, answer) if counts.any() else (int(self.labels[0]),) * 2

    def by_class(self) -> dict[str, Array]:
        """NaN marks a share of nothing, such as the precision of an answer never given."""
        counts = self.confusion()
        hits, images, answers = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        with np.errstate(invalid="ignore"):
            shares = {"Precision": hits / answers, "Recall": hits / images}
            return shares | {"F1": 2 * hits / (images + answers), "Images": images}

    def cell(self, label: int, answer: int) -> Array:
        """The positions of the images of one class that got one answer, most confident first."""
        return self._surest((self.labels == label) & (self.answers == answer))

    def mistakes(self) -> Array:
        """The positions of the wrong answers, most confident first."""
        return self._surest(~self.right)

    def _surest(self, chosen: Array) -> Array:
        places = np.flatnonzero(chosen)
        return places[np.argsort(-self.confidence[places], kind="stable")]


@lru_cache(8)
def evaluate(moment: Moment, part: str) -> Evaluation:
    """`part` is one of the dataset's `parts`."""
    model, dataset = moment.model(), moment.run.dataset()
    rows = parts(dataset)[part]
    chunks = np.array_split(rows, -(-len(rows) // CHUNK))
    Z = np.concatenate([model.logits(dataset.images[some]) for some in chunks]).astype(np.float64)
    calibrated, raw = (softmax(Z / T).max(axis=1) for T in (model.temperature, 1))
    return Evaluation(model.classes, rows, dataset.labels[rows], Z.argmax(axis=1), calibrated, raw)
