"""Why this answer: which places mattered, and which training images the picture resembles."""

from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil, isqrt, prod

import numpy as np
from PIL import Image

from ..data.dataset import Dataset
from ..nn.blocks import chain
from ..nn.layer import Array
from ..nn.loss import softmax
from ..nn.pooling import GlobalAveragePool
from ..training.model import Model, weights_digest
from .budget import TRACING, affordable
from .snapshot import training_sample
from .units import features

COVER_STEPS = 28
"""The cover stops at up to this many places along the longer side, and is four steps wide."""
MOST_COMPARED, MOST_NUMBERS = 10_000, 8_000_000


def heat_map(model: Model, pixels: Array, class_index: int) -> Array:
    """(height, width), positive where the image supports the class.

    Where a network averages its last feature maps, this is Grad-CAM: those maps, each weighted by
    the gradient of the class's log-odds. It takes one pass, where occlusion takes hundreds.
    """
    network, kinds = model.network, [type(layer) for layer in model.network.layers]
    if GlobalAveragePool not in kinds:
        return occlusion_map(model, pixels, class_index)
    depth = kinds.index(GlobalAveragePool)
    maps = model.outputs(pixels.reshape(1, *model.info.shape), depth)
    Z, backward = chain(network.layers[depth:], maps, network.contexts(model.weights)[depth:])
    others = np.where(np.arange(network.classes) == class_index, -np.inf, Z / model.temperature)
    dZ = -softmax(others)
    dZ[0, class_index] = 1
    support = (maps * backward(dZ))[0].sum(axis=-1, dtype=np.float32)
    size = model.info.shape[1], model.info.shape[0]
    return np.asarray(Image.fromarray(support).resize(size, Image.Resampling.BICUBIC))


def occlusion_map(model: Model, pixels: Array, class_index: int) -> Array:
    """(height, width): how far the class's log-odds fall when each place is covered.

    Positive places support the class. Log-odds, log(p / (1 − p)), still move when p rounds to 1.
    """
    height, width, _ = model.info.shape
    pixels = pixels.reshape(model.info.shape)
    places = isqrt(affordable(model.network, (COVER_STEPS + 3) ** 2, seconds=2, fewest=100)) - 3
    step = ceil(max(height, width) / places)
    # Prepared pictures lie on black. In others, the least telling colour is the average one.
    blank = np.rint(model.info.mean) if model.info.preparation == "none" else 0
    across, down = _covers(width, step), _covers(height, step)
    before = _log_odds(model, pixels[None], class_index)
    falls = np.zeros((len(down), len(across)))
    for row, band in enumerate(down):
        covered = np.where((band[:, None] & across[:, None, :])[..., None], blank, pixels)
        changed = (covered != pixels).any(axis=(1, 2, 3))
        falls[row, changed] = before - _log_odds(model, covered[changed], class_index)
    # Each pixel gets the mean of the covers that hid it.
    return np.asarray((down / down.sum(axis=0)).T @ falls @ (across / across.sum(axis=0)))


def _covers(size: int, step: int) -> Array:
    """(places, size): whether the cover, at each of its places along an axis, hides each pixel."""
    offsets = np.arange(size) - np.arange(-3 * step, size, step)[:, None]
    return (offsets >= 0) & (offsets < 4 * step)


def _log_odds(model: Model, images: Array, class_index: int) -> Array:
    Z = model.logits(images).astype(np.float64) / model.temperature
    return np.asarray(Z[:, class_index] - np.logaddexp.reduce(np.delete(Z, class_index, 1), 1))


def nearest_training_images(model: Model, dataset: Dataset, pixels: Array, count: int = 8) -> Array:
    """Rows of the dataset, nearest first, by the distance between last-hidden-layer features."""
    config = model.config
    identity = (dataset.info, config.layers, config.inputs, config.train_images)
    digest = weights_digest(model.weights)
    rows, known, squares = _remembered(_Subject((*identity, digest), model, dataset))
    own = features(model, pixels.reshape(1, *model.info.shape))[0]
    return np.asarray(rows[np.argsort(squares - 2 * (known @ own), kind="stable")[:count]])


@dataclass(frozen=True)
class _Subject:
    """Equal for equal weights and data, whichever Model object holds them."""

    identity: tuple[object, ...]
    model: Model = field(compare=False)
    dataset: Dataset = field(compare=False)


@lru_cache(2)
def _remembered(subject: _Subject) -> tuple[Array, Array, Array]:
    model, dataset = subject.model, subject.dataset
    widest = max(prod(model.info.shape), model.network.shapes[-2][0])
    most = min(MOST_COMPARED, MOST_NUMBERS // widest + 1)
    rows = training_sample(model.config, dataset, affordable(model.network, most, 3, TRACING))
    known = features(model, dataset.images[rows])
    return rows, known, np.vecdot(known, known)
