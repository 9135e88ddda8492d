"""Teach it: keeping a user's corrections, and fine-tuning a copy of a run on them."""

import numpy as np
from filelock import FileLock

from ..errors import GlassnetError
from ..files import atomic_file
from ..nn.layer import Array
from .feed import Examples
from .run import LONGEST_NAME, Run
from .store import create_run

FILE = "taught.npz"


def kept_examples(run: Run) -> Examples:
    path = run.folder / FILE
    if not path.exists():
        return np.zeros((0, *run.record.dataset.shape), np.uint8), np.zeros(0, np.int32)
    arrays = run.arrays(path)
    return arrays["images"], arrays["labels"]


def keep_example(run: Run, pixels: Array, label_index: int) -> None:
    with FileLock(run.folder / "taught.lock"):
        images, labels = kept_examples(run)
        _store(run, np.concatenate([images, pixels[None]]), np.append(labels, label_index))


def forget_examples(run: Run) -> None:
    (run.folder / FILE).unlink(missing_ok=True)


def teach(run: Run) -> Run:
    images, labels = kept_examples(run)
    if not len(labels):
        raise GlassnetError("There is nothing to teach yet. Correct an answer first.")
    config = run.config.replace(
        keep="last", epochs=1, cycles=(), rate_changes=(), start_from="", train_images=20_000,
        learning_rate=run.config.learning_rate / 10,
    )  # fmt: skip
    extra = np.repeat(images, 100, axis=0), np.repeat(labels, 100)
    name = f"{run.name[: LONGEST_NAME - 20]} taught"
    copy = create_run(config, name, weights=run.model().weights, extra=extra)
    _store(copy, images, labels)
    return copy


def _store(run: Run, images: Array, labels: Array) -> None:
    with atomic_file(run.folder / FILE) as file:
        np.savez(file, images=images.astype(np.uint8), labels=labels.astype(np.int32))
