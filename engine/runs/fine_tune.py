"""Teach it: keeping a user's corrections, and fine-tuning a copy of a run on them.

The copy takes a few hundred small steps. Most of each batch is still the run's own dataset, so it
learns the new style without forgetting the old ones.
"""

import zipfile
from collections.abc import Callable
from hashlib import sha256
from math import ceil

import numpy as np
from filelock import FileLock

from ..data.augment import Augmentation
from ..data.catalog import load_dataset
from ..data.dataset import TRAIN, DatasetInfo
from ..data.drawn import drawn_datasets
from ..errors import GlassnetError
from ..fast.parallel.plan import image_cost
from ..nn.layer import Array
from ..system.files import atomic_file
from ..training.batches import Examples
from ..training.model import Model
from .run import LONGEST_NAME, Run
from .store import create_run, free_name

FILE = "taught.npz"
STEPS, MOST_EPOCHS = 500, 25
WORK = 2.5e11
"""The most multiplications to spend: a few seconds' worth."""
GENTLER = 10
"""The copy's learning rate is this many times lower."""
SHARE_EACH, SHARE_ALL = 0.01, 0.06
"""How much of an epoch is copies of one example, and of all of them at most."""
WOBBLE = Augmentation(shift=0.7, rotate=8, scale=0.08, elastic=0.4)
"""Varies the copies, so that the lesson is a style and not one picture."""


def kept_examples(run: Run) -> Examples:
    """Oldest first. A taught copy starts with the examples that it was taught."""
    try:
        with (run.folder / FILE).open("rb") as file, np.load(file) as stored:
            return stored["images"], stored["labels"]
    except FileNotFoundError:
        return np.zeros((0, *run.record.dataset.shape), np.uint8), np.zeros(0, np.int32)
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise GlassnetError(f"Run {run.id} is damaged: {FILE} is unreadable.") from None


def keep_example(run: Run, pixels: Array, label_index: int) -> None:
    """`pixels` are an answer's `prepared.pixels`. Keeping them again replaces their label."""
    info = run.record.dataset
    if pixels.shape != info.shape:
        raise GlassnetError(f"An example must be shaped {info.shape}, not {pixels.shape}.")
    if not 0 <= label_index < len(info.classes):
        raise GlassnetError(f"There is no class number {label_index}.")
    with FileLock(run.folder / ".taught.lock"):
        images, labels = kept_examples(run)
        others = (images != pixels).any(axis=(1, 2, 3))
        _store(run, np.array([*images[others], pixels]), np.array([*labels[others], label_index]))


def example_id(image: Array) -> str:
    return sha256(image.tobytes()).hexdigest()[:16]


def forget_example(run: Run, wanted: str) -> Callable[[], None]:
    """Removes the example with this id. The function returned puts it back."""
    with FileLock(run.folder / ".taught.lock"):
        images, labels = kept_examples(run)
        found = np.array([example_id(image) == wanted for image in images], bool)
        if not found.any():
            raise GlassnetError("That example has already been removed.")
        _store(run, images[~found], labels[~found])
    return lambda: keep_example(run, images[found][0], labels[found][0])


def teach(run: Run) -> Run:
    """A copy of the run, not yet started, that will learn the kept examples.

    It trains on the dataset as that is now, which for a drawn one may be with other classes.
    """
    images, labels = kept_examples(run)
    if not len(labels):
        raise GlassnetError("There is nothing to teach yet. Correct an answer first.")
    model, config, info = run.model(), run.config, load_dataset(run.record.dataset.name).info
    if info.shape != model.info.shape:
        raise GlassnetError(f'"{info.name}" now holds pictures of another size. Train a new run.')
    labels_now = _labels_now(run, info)
    if lost := sorted({model.classes[label] for label in labels if labels_now[label] < 0}):
        raise GlassnetError(
            f'"{info.name}" no longer has pictures of {", ".join(lost)}. '
            "Remove the examples of that, and the rest can be taught."
        )
    labels = labels_now[labels]
    own = min(info.sizes[TRAIN], config.train_images or info.sizes[TRAIN])
    if info.digest != model.info.digest:  # it is to learn the new pictures too
        own = info.sizes[TRAIN]
    generated = config.pen_styles * model.info.digits
    seen = min(STEPS * config.batch_size, max(WORK / image_cost(model.network), 2000))
    part = min(1, seen / (own + generated))
    new_classes = np.count_nonzero(labels_now >= 0) < len(info.classes)
    if not run.taught and not new_classes:  # a copy of a copy is gentle enough already
        config = config.replace(learning_rate=config.rate_at(2**62) / GENTLER)
    config = config.replace(
        epochs=min(max(round(seen / (own + generated)), 1), MOST_EPOCHS),
        train_images=ceil(part * own),
        pen_styles=round(part * generated),
        schedule="one-cycle",
        keep="last",
        patience=0,
        start_from="",
        rate_changes=(),
        cycles=(),
    )
    share = min(SHARE_EACH, SHARE_ALL / len(labels))
    if not config.layers:  # with no hidden layer, whatever it learns costs it something else
        share /= 3
    copies = max(round(share * (config.train_images + config.pen_styles)), 6)
    lessons = np.tile(images, (copies, 1, 1, 1))
    WOBBLE.apply(lessons[len(lessons) // 3 :], np.random.default_rng(config.seed), warps=199)
    extra = lessons, np.tile(labels, copies)
    weights = _with_outputs_moved(model, labels_now, len(info.classes))
    copy = create_run(config, _next_name(run), weights=weights, extra=extra)
    _store(copy, images, labels)
    return copy


def _labels_now(run: Run, info: DatasetInfo) -> Array:
    """For each of the run's classes, its label in `info`, or -1 if it is gone."""
    record = run.record
    names = list(record.dataset.classes)
    if book := drawn_datasets().get(info.name):
        names = [book.cover.name_now(name, record.created) for name in names]
    labels = {name: label for label, name in enumerate(info.classes)}
    return np.array([labels.get(name, -1) for name in names])


def _with_outputs_moved(model: Model, labels_now: Array, classes: int) -> Array:
    """The model's weights, with an output for each of today's classes. A new one starts at 0."""
    network = model.config.network(model.info.shape, classes)
    weights, kept = np.zeros(network.size, model.weights.dtype), labels_now >= 0
    new, old = network.unpack(weights), model.network.unpack(model.weights)
    for ours, theirs in zip(new[:-1], old[:-1], strict=True):
        for name, array in ours.items():
            array[:] = theirs[name]
    for name, array in new[-1].items():
        array[..., labels_now[kept]] = old[-1][name][..., kept]
    return weights


def _next_name(run: Run) -> str:
    stem = run.name.partition(" taught-")[0][: LONGEST_NAME - 20]
    return free_name(f"{stem} taught")


def _store(run: Run, images: Array, labels: Array) -> None:
    with atomic_file(run.folder / FILE) as file:
        np.savez(file, images=images.astype(np.uint8), labels=labels.astype(np.int32))
