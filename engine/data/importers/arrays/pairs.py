"""What IDX and NumPy files share: arrays of pictures, each to be paired with its labels."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from gzip import GzipFile
from math import prod
from typing import IO

import numpy as np

from ....errors import GlassnetError
from ....nn.layer import Array
from .. import limits
from ..choices import Choice, ChoiceError, dataset_of, one_dataset, preview
from ..collector import Batch, Collector, square_shape
from ..entries import Entry
from ..labels.sheets import labels_by_row
from ..parts import named_part, words

Header = tuple[tuple[int, ...], np.dtype, bool]
"""The shape, the type, and whether the first axis varies fastest."""
LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
ROLE_WORDS = {*LABEL_WORDS, "x", "image", "images", "img", "imgs", "data", "gz"}
BATCH_BYTES = 4_000_000


@dataclass(frozen=True)
class Stored:
    """An array that has not been read yet."""

    entry: Entry
    offset: int
    shape: tuple[int, ...]
    kind: np.dtype
    by_columns: bool

    @property
    def is_labels(self) -> bool:
        named = LABEL_WORDS & set(words(self.entry.name.rpartition("/")[2]))
        return len(self.shape) == 1 or (len(self.shape) == 2 and (self.shape[1] < 4 or bool(named)))

    def pieces(self) -> Iterator[Array]:
        name, count, each = self.entry.name, self.shape[0], prod(self.shape[1:])
        if self.kind.kind not in ("buifSU" if self.is_labels else "buif"):
            raise GlassnetError(f"{name} holds {self.kind} values. Save plain numbers or text.")
        if min(*self.shape, self.kind.itemsize) < 1:
            raise GlassnetError(f"{name} is empty.")
        row_bytes = each * self.kind.itemsize
        limits.check_room(count, row_bytes if self.by_columns else each)
        step = count if self.by_columns else max(1, BATCH_BYTES // row_bytes)
        with self.entry.open() as file:
            if isinstance(file, GzipFile):
                limits.check_unpacked(count * row_bytes, self.entry.size)
            elif self.offset + count * row_bytes > self.entry.size:
                raise EOFError
            file.read(self.offset)
            for start in range(0, count, step):
                rows = min(step, count - start)
                if len(data := file.read(rows * row_bytes)) < rows * row_bytes:
                    raise EOFError
                shape = (rows, *self.shape[1:])
                yield np.ndarray(shape, self.kind, data, order="F" if self.by_columns else "C")
            if file.read(1):  # reaching the end also verifies a checksum
                raise GlassnetError(f"{name} is damaged: it is longer than its header says.")

    def texts(self, encoding: str) -> list[str]:
        """Labels as numbers, text, a column, or one-hot rows."""
        values = np.concatenate(list(self.pieces())).reshape(self.shape[0], -1)
        if values.shape[1] > 1:
            if values.dtype.kind in "SU" or ((values != 0).sum(axis=1) != 1).any():
                raise GlassnetError(f"{self.entry.name} should have one label for each picture.")
            values = (values != 0).argmax(axis=1)
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise GlassnetError(f"{self.entry.name} has a label that is not a number.")
        distinct, codes = np.unique(values.ravel(), return_inverse=True)
        try:
            if distinct.dtype.kind == "U":  # NumPy would not notice a code that is no character
                distinct.astype(distinct.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
            names = [
                v.decode(encoding) if isinstance(v, bytes) else str(v) for v in distinct.tolist()
            ]
        except UnicodeError:
            raise GlassnetError(f"{self.entry.name} is not {encoding.upper()} text.") from None
        return [names[code] for code in codes.tolist()]


def peek(entry: Entry, read_header: Callable[[IO[bytes], str], Header]) -> Stored:
    entry.check_kind()
    with entry.open() as file:
        shape, kind, by_columns = read_header(file, entry.name)
        return Stored(entry, file.tell(), shape or (1,), kind, by_columns)


def read_pairs(arrays: list[Stored], collector: Collector, class_names: Sequence[str] = ()) -> None:
    """Pairs each array of pictures with its labels."""
    sides: tuple[dict[frozenset[str], Stored], ...] = ({}, {})
    for array in arrays:
        if (other := sides[array.is_labels].setdefault(_key(array), array)) is not array:
            collector.skipped.append((array.entry.name, f"Taken for a copy of {other.entry.name}."))
    pictures, labels = (list(side.values()) for side in sides)
    if not labels and (classes := _classes_by_file(pictures, collector)):
        collector.labels_from.append("the files' names")
        for array, label in zip(pictures, classes, strict=True):
            _add(array, [label] * array.shape[0], collector)
        return
    kept = one_dataset((array.entry.name for array in pictures), collector.options.only)
    named = {str(number): name for number, name in enumerate(class_names)}
    spare = [array for array in labels if _key(array) not in sides[0]]
    for array in sorted(pictures, key=lambda array: named_part(array.entry.name) or 0):
        name, own = array.entry.name, sides[1].get(_key(array))
        if name not in kept:
            others = filter(None, (array, own))
            collector.skipped += [(a.entry.name, "From another dataset.") for a in others]
        elif found := _labels(array, own, spare, collector):
            source, texts = found
            if len(texts) != array.shape[0]:
                raise GlassnetError(
                    f"{name} has {array.shape[0]:,} pictures, "
                    f"but {source} has {len(texts):,} labels."
                )
            collector.labels_from.append(source)
            texts = [named[text] for text in texts] if named.keys() >= set(texts) else texts
            _add(array, texts, collector)
        else:
            collector.skipped.append((name, "No labels go with it."))
    if not collector.labels_from:
        raise GlassnetError(
            "Pictures and their labels are both needed, such as x_train and y_train, or an IDX "
            f"file of each. Found: {', '.join(a.entry.name for a in arrays[:6]) or 'no arrays'}."
        )
    unused = (a.entry.name for a in spare if a.entry.name not in collector.labels_from)
    collector.skipped += [(name, "It was not taken for any pictures' labels.") for name in unused]


def _classes_by_file(pictures: list[Stored], collector: Collector) -> list[str]:
    """Quick, Draw! has a file for each class: cat.npy, dog.npy."""
    stems = [re.sub(r"\.np[yz].*", "", array.entry.name) for array in pictures]
    pieces = [re.split("[_/]", stem) for stem in stems]
    shared = next((n for n, own in enumerate(zip(*pieces, strict=False)) if len(set(own)) > 1), 0)
    names = ["_".join(own[shared:]) for own in pieces]
    plain = all(array.entry.suffix == ".npy" for array in pictures) and not collector.sheets
    named = len(set(map(dataset_of, stems))) == len(names) > 1
    return names if plain and named and all(map(dataset_of, names)) else []


def _key(array: Stored) -> frozenset[str]:
    return frozenset(words(re.sub(r"idx\d", "idx", array.entry.name))) - ROLE_WORDS


def _labels(
    array: Stored, own: Stored | None, spare: list[Stored], collector: Collector
) -> tuple[str, list[str]] | None:
    """Their source and the labels: named alike (x_test, y_test), or else as many as pictures."""
    encoding, asked = collector.options.encoding, collector.options.label_column
    part = named_part(array.entry.name)
    fitting = {
        dataset_of(other.entry.base) or other.entry.base: other
        for other in spare
        if other.shape[0] == array.shape[0] and named_part(other.entry.name) in (part, None)
    }
    if not own and len(fitting) > 1 and asked not in fitting:
        choices = {
            key: Choice(other.entry.name, preview(other.texts(encoding)))
            for key, other in fitting.items()
        }
        raise ChoiceError(f"Which labels go with {array.entry.name}?", "label_column", choices)
    if own := fitting.get(asked or "") or own or next(iter(fitting.values()), None):
        return own.entry.name, own.texts(encoding)
    return labels_by_row(array.entry.name, array.shape[0], collector)


def _add(array: Stored, labels: list[str], collector: Collector) -> None:
    def batches() -> Iterator[Batch]:
        done = 0
        for piece in array.pieces():
            yield Batch(_channels_last(piece, array), (), range(done + 1, done + len(piece) + 1))
            done += len(piece)
            collector.progress(done / len(labels))

    collector.add_numbers(array.entry.name, "picture", batches(), labels)


def _channels_last(piece: Array, array: Stored) -> Array:
    piece = piece[..., None] if piece.ndim == 3 else piece
    if piece.ndim == 4 and piece.shape[3] not in (1, 3):
        piece = piece.transpose(0, 2, 3, 1)
    whole = piece.ndim == 4 and piece.shape[3] in (1, 3) and min(piece.shape[1:3]) > 1
    if whole or (piece.ndim == 2 and square_shape(piece.shape[1])):
        return piece
    raise GlassnetError(
        f"{array.entry.name} is shaped {array.shape}, and pictures should be "
        "(n, height, width), or (n, height, width, 3) in colour."
    )
