"""Sharing pictures out between training, validation and test."""

from hashlib import blake2b

import numpy as np

from ..nn.layer import Array
from ..pictures import PHOTO_SHAPE
from .dataset import SPLIT_SEED, TEST, TRAIN, VALIDATION

FEWEST = {TEST: 4, VALIDATION: 3}
"""A class with fewer pictures than this left keeps them all for training."""
PHOTOS_FOR_A_TEST = 12
"""For each class. With fewer, every photo helps training, and a test of one would say nothing."""


def split(
    images: Array, labels: Array, given: Array | None = None, recordings: Array | None = None
) -> Array:
    """Each picture's part. A part that is not `given` takes a sixth of every class.

    Copies of a picture stay together: in training, if any of them was given to it. The choice
    hangs on a seeded hash of the pixels, so the order of the pictures does not matter.

    `recordings` numbers each picture's recording. Its frames are near copies, so they stay together
    too, and count as one. Recordings are held out only if every class can spare one: many frames
    of some classes alone would favour the weights that always answer with those.
    """
    parts = np.zeros(len(images), np.uint8)
    if given is not None:
        parts[given > given.min()] = given[given > given.min()]  # the first part always trains
    parts[_untrained(labels, parts)] = TRAIN
    keys = _hashes(images) if recordings is None else _joined(_hashes(images), recordings)
    different, group = np.unique(keys, return_inverse=True)
    first = np.full(len(different), len(keys))  # `return_index` would need a far slower sort
    np.minimum.at(first, group, np.arange(len(keys)))
    chosen = np.full(len(first), TEST, np.uint8)
    np.minimum.at(chosen, group, parts)
    photos = images.shape[1:] == PHOTO_SHAPE
    untested = photos and len(first) < PHOTOS_FOR_A_TEST * (labels.max() + 1)
    classes = labels[first]
    for part, fewest in FEWEST.items():
        if part not in parts and not (untested and part == TEST):
            free = np.flatnonzero(chosen == TRAIN)
            spare = np.bincount(classes[free], minlength=labels.max() + 1) >= fewest
            if recordings is None or spare.all():
                chosen[free[_first_sixth(classes[free], fewest)]] = part
    # A class may consist of nothing but copies of another's held-out pictures.
    chosen[group[_untrained(labels, chosen[group])]] = TRAIN
    return chosen[group]


def _untrained(labels: Array, parts: Array) -> Array:
    """Whether each is of a class that has nothing in training."""
    return np.asarray((np.bincount(labels, parts == TRAIN) == 0)[labels])


def _hashes(images: Array) -> Array:
    if images.ndim == 1:  # a table's rows come as their hashes
        return images
    salt = SPLIT_SEED.to_bytes(2)
    hashes = (blake2b(image.tobytes(), digest_size=8, salt=salt).digest() for image in images)
    return np.fromiter(map(int.from_bytes, hashes), np.uint64, len(images))


def _joined(hashes: Array, recordings: Array) -> Array:
    """For each picture, the least hash of all that recordings and copies link it to."""
    copies, keys = np.unique(hashes, return_inverse=True)[1], hashes
    while True:
        before = keys
        for group in (recordings, copies):
            least = np.full(group.max() + 1, hashes.max())
            np.minimum.at(least, group, keys)
            keys = least[group]
        if (keys == before).all():
            return keys


def _first_sixth(labels: Array, fewest: int) -> Array:
    """The positions of the first sixth of each class."""
    counts = np.bincount(labels)
    order = np.argsort(labels.astype(np.min_scalar_type(len(counts))), kind="stable")  # by radix
    classes = np.split(order, np.cumsum(counts)[:-1])
    return np.concatenate([own[: max(len(own) // 6, len(own) >= fewest)] for own in classes])
