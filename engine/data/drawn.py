"""A dataset that the user draws or photographs. Each picture is saved as it is kept."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from filelock import FileLock
from pydantic import PositiveInt

from ..errors import GlassnetError
from ..nn.layer import Array
from ..pictures import Preparation
from ..system.files import Versioned, atomic_file, atomic_folder, read_json, write_json
from .dataset import Dataset, make_dataset
from .names import checked, tidy
from .splits import split
from .user_datasets import free_name, new_folder, own_folders

if TYPE_CHECKING:
    from ..pictures.open import Source


class Cover(Versioned, frozen=True):
    name: str
    classes: tuple[str, ...]
    shape: tuple[PositiveInt, PositiveInt, Literal[1, 3]]
    preparation: Preparation


@dataclass(frozen=True)
class Sketchbook:
    folder: Path

    @property
    def cover(self) -> Cover:
        return read_json(self.folder / "dataset.json", Cover, f"The dataset in {self.folder}")

    @property
    def ready(self) -> bool:
        """Whether two classes have pictures."""
        return len({path.name.partition("-")[0] for path in self._files("*")}) > 1

    def drawings(self, label: int) -> list[Path]:
        """Oldest first."""
        return self._files(str(label))

    def images(self, label: int) -> Array:
        paths, shape = self.drawings(label), self.cover.shape
        images = np.empty((len(paths), *shape), np.uint8)
        for row, path in enumerate(paths):
            try:
                images[row] = np.load(path)
            except (OSError, ValueError, EOFError):
                raise GlassnetError(f"The drawing {path} is damaged. Delete it.") from None
        return images

    def add(self, label: int, source: "Source") -> None:
        from ..pictures.open import open_picture
        from ..pictures.prepare import prepare

        cover = self.cover
        pixels = prepare(open_picture(source), cover.preparation, cover.shape).pixels
        if pixels is None:
            raise GlassnetError("Nothing drawn: the picture looks blank.")
        name = f"{label}-{time.time_ns():020}-{secrets.token_hex(2)}.npy"
        with atomic_file(self.folder / "drawings" / name) as file:
            np.save(file, pixels)

    def remove_last(self, label: int) -> None:
        for path in self.drawings(label)[-1:]:
            path.unlink(missing_ok=True)

    def add_classes(self, names: Iterable[str]) -> None:
        with FileLock(self.folder / "dataset.lock"):
            cover = self.cover
            classes = _distinct([*cover.classes, *names])
            write_json(self.folder / "dataset.json", cover.model_copy(update={"classes": classes}))

    def dataset(self) -> Dataset:
        """Classes that have no pictures yet are left out."""
        cover = self.cover
        piles = {name: self.images(label) for label, name in enumerate(cover.classes)}
        piles = {name: pile for name, pile in piles.items() if len(pile)}
        if len(piles) < 2:
            raise GlassnetError(f'"{cover.name}" needs drawings of at least two classes.')
        images = np.concatenate(list(piles.values()))
        labels = np.repeat(np.arange(len(piles)), [len(pile) for pile in piles.values()])
        about = {"preparation": cover.preparation, "source": "Made on the Data page"}
        return make_dataset(cover.name, images, labels, split(images, labels), list(piles), **about)

    def _files(self, label: str) -> list[Path]:
        return sorted((self.folder / "drawings").glob(f"{label}-*.npy"))


def start_sketchbook(name: str, classes: Iterable[str], *, things: bool = False) -> Sketchbook:
    """For drawings and writing, in MNIST's form; or for photos of `things`, in colour."""
    cover = Cover(
        name=free_name(name),
        classes=_distinct(classes),
        shape=(32, 32, 3) if things else (28, 28, 1),
        preparation="none" if things else "handwriting",
    )
    if len(cover.classes) < 2:
        raise GlassnetError("Name at least two classes, with commas between them.")
    with new_folder(name) as folder, atomic_folder(folder) as scratch:
        (scratch / "drawings").mkdir()
        write_json(scratch / "dataset.json", cover)
    return Sketchbook(folder)


def sketchbooks() -> dict[str, Sketchbook]:
    return {name: Sketchbook(path) for name, path in own_folders().items() if is_drawn(path)}


def is_drawn(folder: Path) -> bool:
    return (folder / "drawings").is_dir()


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(checked(name, "class") for name in names if tidy(name)))
