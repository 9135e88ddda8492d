"""Which columns a network leans on: how much worse it does when one is shuffled among the rows."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..data.encoding import places
from .budget import affordable
from .snapshot import Snapshot, parts

ROWS = 3000
"""Scored for each column. A smaller part is shuffled several times over, to steady the figure."""


class Importance(NamedTuple):
    column: str
    drop: float
    """In accuracy."""


@lru_cache(8)
def importances(snapshot: Snapshot, part: str) -> list[Importance]:
    """The most important first. The categories of a column of text move together."""
    model, dataset = snapshot.model(), snapshot.run.dataset()
    columns, rng = dataset.info.row_columns, np.random.default_rng(0)
    count = affordable(model.network, ROWS, seconds=3 / len(columns), fewest=50)
    rows = rng.permutation(parts(dataset)[part])[:count]
    rows = np.tile(rows, count // len(rows))
    features, labels = dataset.images[rows], dataset.labels[rows]

    def accuracy() -> float:
        return float((model.logits(features).argmax(axis=1) == labels).mean())

    whole, found = accuracy(), []
    for column, place in zip(columns, places(columns), strict=True):
        kept = features[:, place].copy()
        features[:, place] = rng.permutation(kept)
        found.append(Importance(column.name, whole - accuracy()))
        features[:, place] = kept
    return sorted(found, key=lambda each: -each.drop)
