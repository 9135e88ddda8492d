"""Importing the user's own pictures. A format is a module with `claims` and `read`, in FORMATS."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from ...pictures import Preparation
from ..dataset import TRAIN, Dataset, make_dataset, write_dataset
from ..forms import conform, matching_preparation, needs_preparing
from ..names import checked, label_name, natural, tidy, usual_spellings
from ..splits import split
from ..user_datasets import free_name, new_folder
from . import folders, idx, limits, npz, tables
from .collector import Haul, Options
from .sources import Entry, Given, gather, paths_and_uploads

__all__ = ["Draft", "Options", "draft_dataset", "import_dataset"]
FORMATS = (folders, idx, npz, tables)
"""Where several are present, the first is read."""


@dataclass(frozen=True, eq=False)
class Draft:
    """A dataset that has been read, and is not saved yet."""

    dataset: Dataset
    skipped: list[tuple[str, str]]
    """Each file or line that was left out, and why."""
    notes: list[str]
    """What was decided on the user's behalf."""

    def save(self, name: str) -> Dataset:
        info = self.dataset.info.model_copy(update={"name": free_name(name)})
        dataset = replace(self.dataset, info=info)
        with new_folder(name) as folder:
            write_dataset(dataset, folder)
        return dataset


def import_dataset(given: Given, name: str, **options: Any) -> Dataset:
    """Reads and saves a folder or a file, or several. `options` are the fields of Options."""
    free_name(name)
    return draft_dataset(given, Options(**options)).save(name)


def draft_dataset(
    given: Given, options: Options, progress: Callable[[float], object] = lambda done: None
) -> Draft:
    items, haul = paths_and_uploads(given), Haul(options, progress)
    names = [item.absolute().name if isinstance(item, Path) else item[0] for item in items]
    origin = tidy(", ".join(list(dict.fromkeys(name.partition("/")[0] for name in names))[:4]))
    items += idx.partners(items[0]) if len(items) == 1 else []
    try:
        with ExitStack() as stack:
            _read(gather(items, options.encoding, stack), haul, origin)
        labels, classes = _classes(haul)
        images, preparation = _pictures(haul)
    except MemoryError:
        raise GlassnetError("There is not enough memory for these pictures.") from None
    given_parts = np.frombuffer(haul.parts, np.uint8)
    parts = split(images, labels, given_parts)
    if moved := int(((given_parts > given_parts.min()) & (parts != given_parts)).sum()):
        haul.notes.append(
            f"{moved:,} held-out pictures were moved: they are copies of pictures in another "
            "part, or their class had none to train on."
        )
    if given_parts.min() != TRAIN:
        haul.notes.append("No pictures were marked for training, so they were split afresh.")
    about = {"preparation": preparation, "source": f"Imported from {origin}"}
    dataset = make_dataset(origin, images, labels, parts, classes, **about)
    return Draft(dataset, haul.skipped, haul.notes)


def _read(entries: list[Entry], haul: Haul, origin: str) -> None:
    offers = [(kind, own) for kind in FORMATS if (own := list(filter(kind.claims, entries)))]
    if not offers:
        raise GlassnetError(
            f"{origin} holds nothing to import. Give a folder or zip with a folder of pictures "
            "for each class, a CSV or TSV of pixels, IDX files, or an .npz."
        )
    kind, own = offers[0]
    if offers[1:] and kind is folders and len(own) < 20 and not folders.has_classes(own):
        kind, own = offers[1]  # a few pictures beside a table or arrays only illustrate them
    kind.read(own, haul)
    taken = {entry.name for entry in own}
    reason = "Not a picture." if kind is folders else f"Not of the same kind as {own[0].name}."
    haul.skipped += [(entry.name, reason) for entry in entries if entry.name not in taken]


def _classes(haul: Haul) -> tuple[Array, list[str]]:
    if not haul.codes:
        cause = " ".join(f"{where}: {why}" for where, why in haul.skipped[:1])
        raise GlassnetError(f"No picture could be read. {cause}")
    codes = np.frombuffer(haul.codes, np.intc)
    names = [checked(label_name(name), "class") for name in haul.names]
    counts: Counter[str] = Counter()
    for name, count in zip(names, np.bincount(codes).tolist(), strict=True):
        counts[name] += count
    usual = usual_spellings(counts)
    haul.notes += [
        f'"{name}" was counted as "{usual[name]}".' for name in usual if usual[name] != name
    ]
    classes = sorted(set(usual.values()), key=natural)
    if len(classes) < 2:
        cause = "".join(f" Skipped {where}: {why}" for where, why in haul.skipped[:1])
        raise GlassnetError(f'Two classes are needed, and every picture is "{classes[0]}".{cause}')
    position = {name: number for number, name in enumerate(classes)}
    return np.array([position[usual[name]] for name in names], np.int32)[codes], classes


def _pictures(haul: Haul) -> tuple[Array, Preparation]:
    """Rows of pixels are kept as they are, unless the user asks for what they are not."""
    images, options = haul.images, haul.options
    if haul.preparation:
        return images, haul.preparation
    shape = options.shape(haul.shape)
    if max(shape) > limits.LONGEST_SIDE:
        raise GlassnetError(
            f"The pictures are {shape[1]}×{shape[0]}. Choose a size (--size) of at most "
            f"{limits.LONGEST_SIDE}."
        )
    how = options.preparation or matching_preparation(images)
    if shape != haul.shape or needs_preparing(images, how):
        limits.check_room(len(images), prod(shape))
    return conform(images, how, shape, haul.progress), how
