"""Accuracy on pictures that are shifted, turned or made noisy by a known amount."""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from math import ceil

import numpy as np

from ..nn.convolution import Conv
from ..nn.layer import Array, Shape
from ..runs.run import Run
from ..runs.store import list_runs
from ..training.config import RunConfig
from ..training.presets import preset
from .snapshot import Moment, parts, sample

SAMPLE = 1000
LEVELS = 7
COUNTERPART_STEPS = 1000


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


@lru_cache(60)
def accuracies(moment: Moment, part: str, distortion: str) -> Array:
    """One for each of the `amounts`. Every run on a dataset gets the very same pictures."""
    model, dataset = moment.model(), moment.run.dataset()
    rows = sample(parts(dataset)[part], SAMPLE)
    images, labels, distort = dataset.images[rows], dataset.labels[rows], DISTORTIONS[distortion]
    versions = (distort(images, amount) for amount in amounts(distortion, model.info.shape))
    return np.array([(model.logits(x).argmax(axis=1) == labels).mean() for x in versions])


def convolutional(run: Run) -> bool:
    return any(isinstance(layer, Conv) for layer in run.network.layers)


def fair_match(run: Run, other: Run) -> bool:
    """Whether just one has convolutions, and neither had more practice with distorted pictures."""
    alike = run.config.augmentation == other.config.augmentation
    return alike and convolutional(run) != convolutional(other)


def rivals(run: Run) -> list[Run]:
    """Other runs on the same pictures: fair matches, then those of the other kind, newest first."""
    info, kind = run.record.dataset, convolutional(run)
    same = [r for r in list_runs() if r != run and r.record.dataset == info]
    usable = [r for r in same if (state := r.state()).active or state.best_step is not None]
    return sorted(usable, key=lambda r: (not fair_match(run, r), convolutional(r) == kind))


def counterpart(run: Run) -> RunConfig:
    """A quick network of the other kind. It gets the same augmentation, to keep the test fair."""
    info = run.record.dataset
    config = preset("mlp" if convolutional(run) else "quick-cnn", dataset=info.name)
    epochs = ceil(COUNTERPART_STEPS / ceil(info.sizes[0] / config.batch_size))
    return config.replace(epochs=min(epochs, 100), **asdict(run.config.augmentation))
