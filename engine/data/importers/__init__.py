"""Importing the user's own pictures and tables."""

from collections.abc import Callable
from contextlib import ExitStack
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from ...pictures import Framing, Preparation
from ..dataset import TRAIN, Dataset, make_dataset
from ..forms import blank_class, conform, matching_preparation, needs_preparing
from ..names import tidy
from ..splits import split
from ..user_datasets import free_name
from . import limits
from .arrays import idx
from .choices import ALL, Choice, ChoiceError
from .classes import name_classes
from .collector import Collector, Options
from .draft import Draft
from .formats import feature_tables, read_entries
from .sources import Given, gather, paths_and_uploads

__all__ = ["Choice", "ChoiceError", "Draft", "Options", "draft_dataset", "import_dataset"]


def import_dataset(given: Given, name: str, **options: Any) -> Dataset:
    """Reads and saves a folder or a file, or several. `options` are the fields of Options."""
    free_name(name)
    return draft_dataset(given, Options(**options)).save(name)


def draft_dataset(
    given: Given, options: Options, progress: Callable[[float], object] = lambda done: None
) -> Draft:
    items, collector = paths_and_uploads(given), Collector(options, progress)
    names = [item.absolute().name if isinstance(item, Path) else item[0] for item in items]
    origin = tidy(", ".join(list(dict.fromkeys(name.partition("/")[0] for name in names))[:4]))
    items += idx.partners(items[0]) if len(items) == 1 else []
    try:
        with ExitStack() as stack:
            entries = gather(items, collector, stack)
            if tables := feature_tables(entries, options):
                from .tables.rows import draft_rows  # pandas is slow to import

                return draft_rows(tables, collector, origin)
            read_entries(entries, collector, origin)
        labels, classes = name_classes(collector)
        images, preparation, framing = _images(collector)
    except MemoryError:
        raise GlassnetError("There is not enough memory for this dataset.") from None
    given_parts = np.frombuffer(collector.parts, np.uint8)
    parts = split(images, labels, given_parts)
    if moved := int(((given_parts > given_parts.min()) & (parts != given_parts)).sum()):
        collector.notes.append(
            f"{moved:,} held-out pictures were moved: they are copies of pictures in another "
            "part, or their class had none to train on."
        )
    if given_parts.min() != TRAIN:
        collector.notes.append("No pictures were marked for training, so they were split afresh.")
    about = {
        "preparation": preparation,
        "framing": framing,
        "source": f"Imported from {origin}",
        "labels_from": _sources(collector.labels_from),
        "blank_class": blank_class(images, labels),
    }
    name = options.only if options.only and options.only != ALL else origin
    dataset = make_dataset(name, images, labels, parts, classes, **about)
    return Draft(dataset, collector.skipped, collector.notes, collector.labellings)


def _sources(sources: list[str]) -> str:
    """The first few, and the last, which may say what named the classes."""
    sources = list(dict.fromkeys(sources))
    return ", ".join(sources if len(sources) < 5 else [*sources[:2], "…", sources[-1]])


def _images(collector: Collector) -> tuple[Array, Preparation, Framing | None]:
    """Rows of pixels are kept as they are, unless the user asks for what they are not."""
    from ...pictures.handwriting.framing import measure_framing  # SciPy is slow to import

    images, options = collector.images, collector.options
    if collector.preparation:
        return images, collector.preparation, None
    shape = options.shape(collector.shape)
    if max(shape) > limits.LONGEST_SIDE:
        raise GlassnetError(
            f"The pictures are {shape[1]}×{shape[0]}. Choose a size (--size) of at most "
            f"{limits.LONGEST_SIDE}."
        )
    how = options.preparation or matching_preparation(images)
    as_they_came = not needs_preparing(images, how)
    if shape != collector.shape or not as_they_came:
        limits.check_room(len(images), prod(shape))
    images = conform(images, how, shape, collector.progress)
    return images, how, measure_framing(images) if how == "handwriting" and as_they_came else None
