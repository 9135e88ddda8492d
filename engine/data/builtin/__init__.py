"""MNIST and Fashion-MNIST, each unpacked once into the cache, and points in a plane."""

import gzip
import lzma
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from ..dataset import (
    SPLIT_SEED,
    TEST,
    TRAIN,
    VALIDATION,
    Dataset,
    make_dataset,
    read_dataset,
    write_dataset,
)
from ..idx import read_idx
from . import cache, download
from .points import PATTERNS, family, generated_points

BUNDLED = Path(__file__).parent / "bundled"
PACKED = ("mnist", "fashion-mnist", "fashion-mnist-sample")
BUILT_IN = (*PACKED, *PATTERNS)
FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
GARMENTS = (
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)
_DIGITS = {
    "classes": tuple("0123456789"),
    "preparation": "handwriting",
    "digits": True,
    "source": "MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges, from NIST's data",
    "licence": "CC BY-SA 3.0",
}
_FASHION = {
    "classes": GARMENTS,
    "preparation": "object",
    "source": "Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf, Zalando",
    "licence": "MIT",
}


def outline(name: str) -> tuple[tuple[int, ...], int]:
    """The shape of an example and the number of classes, known without unpacking anything."""
    if family(name):
        info = generated_points(name).info
        return info.shape, len(info.classes)
    return (28, 28, 1), len(GARMENTS)


def needs_download(name: str) -> bool:
    return name == "fashion-mnist" and not cache.copies(name) and not download.local_folder()


def load_builtin(name: str, progress: Callable[[float], object] | None = None) -> Dataset:
    """`progress` hears the share done of a download, if one is needed."""
    if family(name):
        return generated_points(name)
    for folder in cache.copies(name):
        with suppress(GlassnetError):
            return read_dataset(folder)
    dataset = _unpack(name, progress)
    try:
        return keep_dataset(dataset, cache.own(name))
    except OSError:
        return dataset  # the cache only saves time


def keep_dataset(dataset: Dataset, folder: Path) -> Dataset:
    """The copy in `folder`, which is written unless a whole one is there."""
    with suppress(GlassnetError):
        return read_dataset(folder)
    shutil.rmtree(folder, ignore_errors=True)
    write_dataset(dataset, folder)
    return read_dataset(folder)


def _unpack(name: str, progress: Callable[[float], object] | None) -> Dataset:
    if name == "fashion-mnist":
        folder = download.local_folder() or download.fetch(progress)
        paths = [folder / f"{file}.gz" for file in FILES]
    else:
        paths = [BUNDLED / name / f"{file}.xz" for file in FILES]
    images, labels, test_images, test_labels = map(read_packed, paths)
    parts = np.repeat([TRAIN, TEST], [len(images), len(test_images)])
    parts[np.random.default_rng(SPLIT_SEED).permutation(len(images))[: len(images) // 6]] = (
        VALIDATION
    )
    return make_dataset(
        name,
        np.concatenate([images, test_images])[..., None],
        np.concatenate([labels, test_labels]),
        parts,
        **(_DIGITS if name == "mnist" else _FASHION),
    )


def read_packed(path: Path) -> Array:
    try:
        with lzma.open(path) if path.suffix == ".xz" else gzip.open(path) as file:
            return read_idx(file, str(path))
    except (EOFError, lzma.LZMAError, gzip.BadGzipFile, zlib.error):
        raise GlassnetError(f"{path} is damaged.") from None
