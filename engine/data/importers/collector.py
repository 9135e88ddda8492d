"""What the user asked for, and what has been read so far. Every format fills one Collector."""

import io
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import isqrt
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from ...pictures import Preparation
from ..dataset import TRAIN
from ..names import is_missing
from . import limits
from .choices import Choice
from .parts import named_part

if TYPE_CHECKING:
    from .labels.sheets import Sheet


@dataclass(frozen=True)
class Options:
    """What is None is taken from the pictures."""

    size: int | None = None
    colour: bool | None = None
    preparation: Preparation | None = None
    label_column: str | None = None
    encoding: str = "utf-8"
    labels: str | None = None
    """Where picture files' labels are: folder:1, name, or a table's column, say."""
    only: str | None = None
    """Which of several datasets."""
    table: Literal["pixels", "features"] | None = None
    """What a table's columns hold."""
    keep_columns: tuple[str, ...] = ()
    """Of features: those to use although they are suspect."""
    drop_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        low, high = limits.SMALLEST_SIDE, limits.LONGEST_SIDE
        if self.size is not None and not low <= self.size <= high:
            raise GlassnetError(f"The size must be from {low} to {high} pixels, not {self.size}.")
        if self.preparation not in (None, *get_args(Preparation)):
            raise GlassnetError(
                f'The preparation must be handwriting, object or none, not "{self.preparation}".'
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding, "replace").read()
            b"\xff".decode(self.encoding, "replace")
        except (LookupError, ValueError):
            raise GlassnetError(
                f'There is no encoding "{self.encoding}". Try utf-8, utf-16, cp1252 or cp932.'
            ) from None

    def shape(self, own: Sequence[int]) -> tuple[int, int, int]:
        """The shape to store, for pictures whose own is `own`."""
        channels = own[2] if self.colour is None else 3 if self.colour else 1
        return self.size or own[0], self.size or own[1], channels


class Batch(NamedTuple):
    values: Array
    """(n, height, width, channels) numbers, or (n, all of a square picture's)."""
    labels: Sequence[str]
    places: Sequence[int]
    """Each picture's line in a table, or number in an array."""
    parts: Sequence[int | None] = ()
    """Given if a column says which part each picture is of."""


@dataclass
class Collector:
    options: Options
    progress: Callable[[float], object] = lambda done: None
    shape: tuple[int, ...] = ()
    preparation: Preparation | None = None
    """Set if the pictures have been through it."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: dict[str, int] = field(default_factory=dict)
    """Each label as it was written, and the number that stands for it in `codes`."""
    verbatim: bool = False
    """Set if labels are names of files or folders, where 1.0 is not another way to write 1."""
    class_names: dict[str, str] = field(default_factory=dict)
    """What a mapping calls each label."""
    labels_from: list[str] = field(default_factory=list)
    labellings: dict[str, Choice] = field(default_factory=dict)
    """Ways to label the pictures, beginning with the one taken."""
    sheets: "list[Sheet]" = field(default_factory=list)
    """The small tables that lie beside the images."""
    used: set[str] = field(default_factory=set)
    """The names of those that gave labels, parts or class names."""
    codes: "array[int]" = field(default_factory=lambda: array("i"))
    parts: bytearray = field(default_factory=bytearray)
    pixels: bytearray = field(default_factory=bytearray)
    """A bytearray grows in place, where joining arrays would need twice the memory."""

    @property
    def images(self) -> Array:
        return np.frombuffer(self.pixels, np.uint8).reshape(-1, *self.shape)

    def add(self, images: Array, labels: Sequence[str], parts: Sequence[int | None]) -> None:
        self.shape = images.shape[1:]
        self.pixels += images.tobytes()
        self.codes.extend(self.names.setdefault(label, len(self.names)) for label in labels)
        self.parts += bytes(part or TRAIN for part in parts)
        limits.check(len(self.pixels), limits.MOST_VALUES, "pixel values")
        limits.check(len(self.codes), limits.MOST_IMAGES, "pictures")
        limits.check(len(self.names), limits.MOST_CLASSES, "classes")

    def add_numbers(
        self, name: str, unit: str, batches: Iterable[Batch], apart: Sequence[str] = ()
    ) -> None:
        """One file's pictures, whose pixels may run to 1, 16 or 255, or from -1 to 1.

        `unit` names its places. `apart` has their labels, if these lie in another file.
        """
        start, arrange, brightest = len(self.pixels), None, 0.0
        bright = fractional = 0  # the first place with a value above 1, and with only 0 to 1
        signed, batches = False, self._labelled(name, unit, batches, apart) if apart else batches
        for values, labels, places, parts in batches:
            if not arrange and (values < 0).mean() > 0.1 and abs(values).max() <= 1.001:
                signed = True
                self.notes.append(f"The pixels of {name} run from -1 to 1, and were scaled to 255.")
            values = (values + 1) / 2 if signed else values
            flat = values.reshape(len(values), -1)
            lows, highs = flat.min(axis=1), flat.max(axis=1)
            for row in np.flatnonzero(~((lows >= 0) & (highs <= (1.001 if signed else 255))))[:1]:
                bad = (highs if lows[row] >= 0 else lows)[row]
                raise GlassnetError(
                    f"{name}, {unit} {places[row]:,}: {2 * bad - 1 if signed else bad:g} "
                    "is not a pixel value. Pixels must run from 0 to 255, 0 to 1, or -1 to 1."
                )
            above, brightest = highs > 1.001, max(brightest, float(highs.max()))
            if not bright and above.any():
                bright = places[above.argmax()]
                self._recolour(start, np.arange(256) // 255)
            if not fractional and flat.dtype.kind == "f":
                dim = np.flatnonzero(~above)
                dim = dim[(flat[dim] % 1).any(axis=1)]
                fractional = places[dim[0]] if len(dim) else 0
            if bright and fractional:
                raise GlassnetError(
                    f"{name}: the pixels of {unit} {fractional:,} run from 0 to 1, "
                    f"but {unit} {bright:,} has larger values."
                )
            if not bright or values.dtype.kind == "f":
                values = np.rint(values.astype(np.float32) * (1 if bright else 255))
            values = values.astype(np.uint8, copy=False)
            arrange = arrange or self._arrangement(name, values)
            self.add(arrange(values), labels, parts or [named_part(name)] * len(values))
        if brightest == 16:
            self._recolour(start, np.rint(np.arange(256).clip(0, 16) * 255 / 16))
            self.notes.append(f"The pixels of {name} run from 0 to 16, and were scaled to 255.")

    def _labelled(
        self, name: str, unit: str, batches: Iterable[Batch], labels: Sequence[str]
    ) -> Iterator[Batch]:
        done, missing = 0, {label for label in set(labels) if is_missing(label, False)}
        for values, _, places, _ in batches:
            own, done = labels[done : done + len(values)], done + len(values)
            kept = [row for row, label in enumerate(own) if label not in missing]
            self.skipped += [
                (f"{name}, {unit} {place:,}", "It has no label.")
                for place, label in zip(places, own, strict=False)
                if label in missing
            ]
            if kept:
                yield Batch(values[kept], [own[n] for n in kept], [places[n] for n in kept])
        if done != len(labels):
            raise GlassnetError(f"{name} has {done:,} pictures, but {len(labels):,} labels.")

    def _recolour(self, start: int, table: Array) -> None:
        self.pixels[start:] = self.pixels[start:].translate(table.astype(np.uint8).tobytes())

    def _arrangement(self, name: str, values: Array) -> Callable[[Array], Array]:
        """How this file's values become (n, height, width, channels)."""
        shape = values.shape[1:] if values.ndim == 4 else square_shape(values.shape[1])
        assert shape
        stored, axes = shape, (0, 1, 2, 3)
        if values.ndim == 2 and shape[2] == 3:
            planes = (3, *shape[:2])
            some = values[:200].astype(np.int16)
            # Neighbouring pixels are alike only when the values are read in the right order.
            rough = [
                sum(abs(np.diff(some.reshape(-1, *way), axis=axis)).mean() for axis in across)
                for way, across in ((shape, (1, 2)), (planes, (2, 3)))
            ]
            if rough[1] < 0.9 * rough[0]:
                stored, axes = planes, (0, 2, 3, 1)
                self.notes.append(f"{name} was read as all the red, then the green, then the blue.")
        if name.rpartition("/")[2].lower().startswith("emnist"):
            axes, shape = (axes[0], axes[2], axes[1], axes[3]), (shape[1], shape[0], shape[2])
            self.notes.append(f"EMNIST is stored on its side, so {name} was turned upright.")
        if self.shape not in ((), shape):
            sizes = ["×".join(map(str, each)) for each in (shape, self.shape)]
            raise GlassnetError(f"{name} has pictures of {sizes[0]}, but others are {sizes[1]}.")
        return lambda batch: batch.reshape(-1, *stored).transpose(axes)


def square_shape(values: int) -> tuple[int, int, int] | None:
    """The square picture, grey or colour, that has this many values."""
    for channels in (1, 3):
        side = isqrt(max(values, 0) // channels)
        if side >= limits.SMALLEST_SIDE and side * side * channels == values:
            return side, side, channels
    return None
