"""Accuracy on pictures that are shifted, turned or made noisy by a known amount."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import lru_cache
from math import ceil, prod

import numpy as np

from ..nn.layer import Array, Shape
from ..runs.run import Run
from ..runs.store import list_runs
from ..training.config import RunConfig
from ..training.presets import preset
from ..training.recipes import paced
from .budget import affordable, batches
from .snapshot import Snapshot, parts, sample

MOST_IMAGES, FEWEST_IMAGES, MOST_PIXELS, POINT_SECONDS = 1000, 24, 4_000_000, 0.1
LEVELS = 7
COUNTERPART_STEPS, COUNTERPART_WEIGHTS = 1000, 4_000_000
FAIR_SHARE = 0.8
"""A fair rival has come at least this share of the way from guessing to the run's accuracy."""


def shifted(images: Array, pixels: float) -> Array:
    """The images go down, up, right and left in turn. What comes into view is black."""
    by, (_, height, width, _) = int(pixels), images.shape
    padded = np.pad(images, ((0, 0), (by, by), (by, by), (0, 0)))
    moved = np.empty_like(images)
    for turn, (top, left) in enumerate([(0, by), (2 * by, by), (by, 0), (by, 2 * by)]):
        moved[turn::4] = padded[turn::4, top : top + height, left : left + width]
    return moved


def rotated(images: Array, degrees: float) -> Array:
    """The images turn anticlockwise and clockwise in turn."""
    from scipy.ndimage import rotate

    turned = np.empty_like(images)
    for turn, angle in enumerate((degrees, -degrees)):
        turned[turn::2] = rotate(images[turn::2], angle, (1, 2), reshape=False, order=1)
    return turned


def noisy(images: Array, percent: float) -> Array:
    """Adds normal noise whose deviation is this share of the range from black to white."""
    noise = np.random.default_rng(0).standard_normal(images.shape, np.float32)
    return np.asarray(np.rint(images + 2.55 * percent * noise).clip(0, 255), np.uint8)


DISTORTIONS: dict[str, Callable[[Array, float], Array]] = {
    "Shift, pixels": shifted,
    "Rotation, degrees": rotated,
    "Noise, % of white": noisy,
}


def amounts(distortion: str, shape: Shape) -> Array:
    step = max(1, min(shape[:2]) // 28) if DISTORTIONS[distortion] is shifted else 10
    return step * np.arange(LEVELS)


def sample_size(runs: Iterable[Run]) -> int:
    """How many images the costliest of the runs can afford at each point."""
    return min(
        affordable(
            run.network,
            int(np.clip(MOST_PIXELS // prod(run.record.dataset.shape), FEWEST_IMAGES, MOST_IMAGES)),
            POINT_SECONDS,
            fewest=FEWEST_IMAGES,
        )
        for run in runs
    )


@lru_cache(500)
def accuracy(snapshot: Snapshot, part: str, images: int, distortion: str, amount: float) -> float:
    """Every run on a dataset gets the very same pictures."""
    model, dataset = snapshot.run.model(snapshot.step), snapshot.run.dataset()
    rows = sample(parts(dataset)[part], images)
    distorted = DISTORTIONS[distortion](dataset.images[rows], amount)
    pieces = batches(model.network, distorted)
    answers = [model.logits(some).argmax(axis=1) for some in pieces]
    return float((np.concatenate(answers) == dataset.labels[rows]).mean())


def convolutional(run: Run) -> bool:
    """Whether it has kernels, which are the only arrays with four axes."""
    return any(len(each.shape) == 4 for own in run.network.parameters for each in own.values())


def fair_match(run: Run, other: Run) -> bool:
    """Whether just one has convolutions, both had the same practice, and the other has learnt."""
    alike = run.config.augmentation == other.config.augmentation
    if not alike or convolutional(run) == convolutional(other):
        return False
    ours, theirs, chance = run.state(), other.state(), 1 / len(run.record.dataset.classes)
    if theirs.active or ours.val_accuracy is None or theirs.val_accuracy is None:
        return theirs.status != "diverged"
    return theirs.val_accuracy - chance >= FAIR_SHARE * (ours.val_accuracy - chance)


def rivals(run: Run) -> list[Run]:
    """Other runs on the same pictures: fair matches, then those of the other kind, newest first."""
    info, kind = run.record.dataset, convolutional(run)
    same = [r for r in list_runs() if r != run and r.record.dataset == info]
    usable = [r for r in same if (state := r.state()).active or state.best_step is not None]
    return sorted(usable, key=lambda r: (not fair_match(run, r), convolutional(r) == kind))


def counterpart(run: Run) -> RunConfig:
    """A quick network of the other kind. It gets the same augmentation, to keep the test fair."""
    info = run.record.dataset
    if convolutional(run):
        units = int(np.clip(COUNTERPART_WEIGHTS // prod(info.shape), 16, 256))
        config = preset("mlp", layers=f"dense {units}, relu, dense 128, relu")
    else:
        config = preset("quick-cnn", layers=_convolutions(min(info.shape[:2])))
    config = paced(config.replace(dataset=info.name, **asdict(run.config.augmentation)), info)
    epochs = ceil(COUNTERPART_STEPS / ceil(info.sizes[0] / config.batch_size))
    return config.replace(epochs=min(epochs, 100))


def _convolutions(side: int) -> str:
    """Padded, so that they fit a picture of any size, and pooled until it is under 8 across."""
    blocks = max(1, side.bit_length() - 3)
    block = "conv {} padding=same, relu, maxpool 2, "
    return "".join(block.format(min(16 << i, 32)) for i in range(blocks)) + "dense 128, relu"
