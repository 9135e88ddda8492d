"""A dataset in memory, and as a folder."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator

from ..errors import GlassnetError
from ..nn.layer import Array, Shape
from ..pictures import Framing, Preparation
from ..system.files import Versioned, atomic_folder, read_json, write_json
from .columns import Column

TRAIN, VALIDATION, TEST = 0, 1, 2
SPLIT_SEED = 101
MEAN_VALUES = 6_000_000
ENOUGH_TO_CHOOSE = 50
"""With fewer validation images than this, the best epoch and the calibration would be luck."""


class DatasetInfo(Versioned, frozen=True):
    """All about a dataset but its pictures. Runs keep a copy, and need no more to predict."""

    name: str
    classes: tuple[str, ...] = Field(min_length=2)
    shape: Shape
    """Of one example: an image, or a row of numbers."""
    sizes: tuple[int, int, int]
    """How many images are for training, validation and test."""
    digest: str
    mean: tuple[float, ...]
    deviation: tuple[PositiveFloat, ...]
    """With `mean`: for each channel or feature, from the training part alone."""
    preparation: Preparation = "none"
    digits: bool = False
    """Whether this is MNIST, the only dataset that the digit-only aids suit."""
    source: str = ""
    licence: str = ""
    split_digest: str = ""
    """Of which picture is in which part; `digest` covers the pixels, labels and class names."""
    labels_from: str = ""
    """Of an imported dataset: "the folders' names", say."""
    framing: Framing | None = None
    """How its handwriting is sized and drawn, if not as MNIST's is."""
    blank_class: int | None = None
    """The class of empty images, if it has one: a blank picture then has an answer."""
    columns: tuple[Column, ...] = ()
    """Of rows: what the features are made from, in their order."""
    label_column: str = ""
    """Of a table: the name of the column that held the labels."""
    points: bool = False
    """Whether the rows are points in a plane, with the columns x and y."""

    @field_validator("shape")
    @classmethod
    def _possible(cls, shape: Shape) -> Shape:
        if min(shape, default=0) < 1 or (shape[1:] and shape[2:] not in ((1,), (3,))):
            raise ValueError("should be (features,) or (height, width, 1 or 3)")
        return shape

    @model_validator(mode="after")
    def _columns_fit(self) -> Self:
        if self.columns and self.shape != (len(self.feature_names),):
            raise ValueError("should have as many features as its columns give")
        return self

    @property
    def has_images(self) -> bool:
        return len(self.shape) == 3

    @property
    def is_table(self) -> bool:
        return not self.has_images and not self.points

    @property
    def example(self) -> str:
        """What one example is called."""
        return "image" if self.has_images else "point" if self.points else "row"

    @property
    def row_columns(self) -> tuple[Column, ...]:
        """Of rows: `columns`, or else a plain column of numbers for each feature."""
        names = ["x", "y"] if self.points else [f"x{n + 1}" for n in range(self.shape[0])]
        return self.columns or tuple(Column(name=name) for name in names)

    @property
    def feature_names(self) -> list[str]:
        """Of rows: a readable name for each input, such as "island = Dream"."""
        return [name for column in self.row_columns for name in column.feature_names]

    @property
    def can_choose(self) -> bool:
        return self.sizes[VALIDATION] >= ENOUGH_TO_CHOOSE


@dataclass(frozen=True, eq=False)
class Dataset:
    """`train`, `validation` and `test` are row numbers: `dataset.images[dataset.test]`."""

    info: DatasetInfo
    images: Array
    """(n, height, width, channels) bytes, or (n, features) float32."""
    labels: Array
    """(n,) positions in `info.classes`."""
    parts: Array
    """(n,) TRAIN, VALIDATION or TEST."""

    @cached_property
    def train(self) -> Array:
        return np.flatnonzero(self.parts == TRAIN)

    @cached_property
    def validation(self) -> Array:
        """In a fixed random order, so that the first few hundred are a fair sample."""
        rows = np.flatnonzero(self.parts == VALIDATION)
        return np.random.default_rng(SPLIT_SEED).permutation(rows)

    @cached_property
    def test(self) -> Array:
        return np.flatnonzero(self.parts == TEST)

    @cached_property
    def counts(self) -> Array:
        """(classes, 3): how many images each class has for training, validation and test."""
        cells = 3 * len(self.info.classes)
        return np.bincount(3 * self.labels + self.parts, minlength=cells).reshape(-1, 3)

    def rows_of(self, label: int) -> Array:
        return np.flatnonzero(self.labels == label)

    def mean_image(self, label: int) -> Array:
        """The average of a class's images, as bytes; of an even sample, if they are huge."""
        rows = self.rows_of(label)
        rows = rows[:: 1 + len(rows) * self.images[0].size // MEAN_VALUES]
        total = self.images[rows].sum(axis=0, dtype=np.uint32)
        return np.asarray(np.rint(total / max(len(rows), 1)), np.uint8)


def make_dataset(
    name: str, images: Array, labels: Array, parts: Array, classes: Sequence[str], **about: Any
) -> Dataset:
    """Works out the digest and the statistics. `about` sets other fields of DatasetInfo."""
    labels, parts = labels.astype("<i4"), parts.astype(np.uint8)
    digest = hashlib.sha256(json.dumps([images.shape, list(classes)]).encode())
    digest.update(labels.data)
    with ThreadPoolExecutor(1) as thread:
        totals = thread.submit(_sums_and_squares, images, parts)
        for some in _chunks(images):
            digest.update(np.ascontiguousarray(images[some]).data)
    sums, squares = totals.result()
    sizes = np.bincount(parts, minlength=3).tolist()
    count = max(sizes[TRAIN], 1) * prod(images.shape[1:-1])
    mean = sums / count
    variance = squares / count - mean**2
    steady = variance <= (1 if images.dtype == np.uint8 else 1e-12 * mean**2)
    variance[steady] = 1
    info = DatasetInfo(
        name=name,
        classes=tuple(classes),
        shape=images.shape[1:],
        sizes=tuple(sizes),
        digest=digest.hexdigest()[:32],
        split_digest=hashlib.sha256(parts.data).hexdigest()[:32],
        mean=tuple(mean.tolist()),
        deviation=tuple(np.sqrt(variance).tolist()),
        **about,
    )
    return Dataset(info, images, labels, parts)


def _chunks(images: Array) -> list[slice]:
    size = max(1, 500_000 // images[0].size)
    return [slice(start, start + size) for start in range(0, len(images), size)]


def _sums_and_squares(images: Array, parts: Array) -> tuple[Array, Array]:
    """Of the training part, for each channel or feature."""
    sums, squares = np.zeros((2, images.shape[-1]))
    for some in _chunks(images):
        pixels = images[some].compress(parts[some] == TRAIN, axis=0).reshape(-1, images.shape[-1])
        channels = pixels.T.astype(np.float64, order="C")
        sums += channels.sum(axis=1)
        squares += np.einsum("cp,cp->c", channels, channels)
    return sums, squares


def write_dataset(dataset: Dataset, folder: Path) -> None:
    with atomic_folder(folder) as scratch:
        for name in ("images", "labels", "parts"):
            np.save(scratch / f"{name}.npy", getattr(dataset, name), allow_pickle=False)
        write_json(scratch / "dataset.json", dataset.info)


def read_info(folder: Path) -> DatasetInfo:
    return read_json(folder / "dataset.json", DatasetInfo, f"The dataset in {folder}")


def read_dataset(folder: Path) -> Dataset:
    """The images are mapped, not loaded, so opening costs the same at any size."""
    info = read_info(folder)
    try:
        images = np.asarray(np.load(folder / "images.npy", mmap_mode="r"))
        labels, parts = np.load(folder / "labels.npy"), np.load(folder / "parts.npy")
        whole = images.shape == (sum(info.sizes), *info.shape)
    except (OSError, ValueError, EOFError):
        whole = False
    if not whole or not len(images) == len(labels) == len(parts):
        raise GlassnetError(
            f"The dataset in {folder} is damaged: an array is missing or cut short."
        )
    return Dataset(info, images, labels, parts)
