"""Points that the user has clicked into the plane, kept like any other dataset of theirs."""

from collections.abc import Sequence

import numpy as np

from ..errors import GlassnetError
from .builtin.points import CLASSES, points_dataset
from .dataset import Dataset, write_dataset
from .names import checked
from .splits import split
from .user_datasets import built_in, new_folder

MOST_POINTS = 2000
Clicked = Sequence[Sequence[float]]
"""Each is x, y and a place in CLASSES."""


def save_points(name: str, clicked: Clicked) -> Dataset:
    """A sixth of each class is held out for validation, and another for the test."""
    table = np.array(clicked, np.float64).reshape(-1, 3)
    used, labels = np.unique(table[:, 2].astype(int), return_inverse=True)
    if len(used) < 2:
        raise GlassnetError("Click in points of at least two colours first.")
    points, classes = table[:, :2], [CLASSES[place] for place in used]
    name, parts = checked(name, "dataset"), split(points, labels)
    dataset = points_dataset(name, points, labels, parts, classes, "Clicked in by hand")
    with new_folder(name) as folder:
        write_dataset(dataset, folder)
    return dataset


def as_clicked(dataset: Dataset) -> Clicked:
    """To go on from. Of generated points only those for training, since the others are many."""
    rows = dataset.train if built_in(dataset.info.name) else np.arange(len(dataset.labels))
    colours = np.array(colours_of(dataset.info.classes))[dataset.labels[rows]]
    return list(np.column_stack([dataset.images[rows], colours]).round(3).tolist())


def colours_of(classes: Sequence[str]) -> list[int]:
    """Each class's place in CLASSES: a class that is named after a colour has that one."""
    named = set(classes) <= set(CLASSES)
    return [CLASSES.index(name) if named else n % len(CLASSES) for n, name in enumerate(classes)]
