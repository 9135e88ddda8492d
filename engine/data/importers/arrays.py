"""What IDX and NumPy files share: arrays of pictures, each to be paired with its labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from gzip import GzipFile
from math import prod
from typing import IO

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from . import limits
from .collector import Batch, Haul, square_shape
from .sources import Entry, named_part, words

Header = tuple[tuple[int, ...], np.dtype, bool]
"""The shape, the type, and whether the first axis varies fastest."""
LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
ROLE_WORDS = {*LABEL_WORDS, "x", "image", "images", "img", "imgs", "data", "gz", "1", "3"}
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
        if values.dtype.kind == "f" and not np.isfinite(values).all():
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
    with entry.open() as file:
        shape, kind, by_columns = read_header(file, entry.name)
        return Stored(entry, file.tell(), shape or (1,), kind, by_columns)


def read_pairs(arrays: list[Stored], haul: Haul, class_names: Sequence[str] = ()) -> None:
    """Pairs by name (x_test with y_test), or else by length."""
    sides: tuple[dict[frozenset[str], Stored], ...] = ({}, {})
    for array in arrays:
        key = frozenset(words(array.entry.name)) - ROLE_WORDS
        if (other := sides[array.is_labels].setdefault(key, array)) is not array:
            haul.skipped.append((array.entry.name, f"Taken for a copy of {other.entry.name}."))
    pictures, labels = sides
    pairs = [(pictures.pop(key), labels.pop(key)) for key in list(pictures) if key in labels]
    for key, array in list(pictures.items()):
        fitting = [k for k, other in labels.items() if other.shape[0] == array.shape[0]]
        part = named_part(array.entry.name)
        fitting = [k for k in fitting if named_part(labels[k].entry.name) in (part, None)]
        if len(fitting) == 1:
            pairs.append((pictures.pop(key), labels.pop(fitting[0])))
    if not pairs:
        raise GlassnetError(
            "Pictures and their labels are both needed, such as x_train and y_train, or an IDX "
            f"file of each. Found: {', '.join(a.entry.name for a in arrays[:6]) or 'no arrays'}."
        )
    haul.skipped += [(a.entry.name, "No labels go with it.") for a in pictures.values()]
    haul.skipped += [(a.entry.name, "No pictures go with it.") for a in labels.values()]
    pairs.sort(key=lambda pair: named_part(pair[0].entry.name) or 0)
    named = {str(number): name for number, name in enumerate(class_names)}
    for array, its_labels in pairs:
        if array.shape[0] != its_labels.shape[0]:
            raise GlassnetError(
                f"{array.entry.name} has {array.shape[0]:,} pictures, "
                f"but {its_labels.entry.name} has {its_labels.shape[0]:,} labels."
            )
        texts = its_labels.texts(haul.options.encoding)
        texts = [named[text] for text in texts] if named.keys() >= set(texts) else texts
        haul.add_numbers(array.entry.name, "picture", _batches(array, texts, haul))


def _batches(array: Stored, labels: list[str], haul: Haul) -> Iterator[Batch]:
    done = 0
    for piece in array.pieces():
        places = range(done + 1, done + len(piece) + 1)
        yield Batch(_channels_last(piece, array), labels[done : done + len(piece)], places)
        done += len(piece)
        haul.progress(done / len(labels))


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
