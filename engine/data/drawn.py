"""A dataset that the user draws or photographs. Each picture is saved as it is kept.

A drawing is drawings/LABEL-TIME-HEX.npy, the prepared image, with its original beside it.
The frames of a recording share that name, and add their numbers: LABEL-TIME-HEX-NUMBER.npy.
"""

import io
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from filelock import FileLock
from pydantic import AwareDatetime, PositiveInt

from ..errors import GlassnetError
from ..nn.layer import Array
from ..pictures import PHOTO_SHAPE, Preparation
from ..system.files import (
    FORMAT,
    Versioned,
    atomic_file,
    atomic_folder,
    read_json,
    remove,
    write_json,
)
from .dataset import Dataset, make_dataset
from .names import checked, tidy
from .splits import split
from .user_datasets import free_name, new_folder, own_folders

if TYPE_CHECKING:
    from ..pictures.open import Source

PAD, PHOTO, FRAME = ".pad.png", ".photo.png", ".photo.jpg"
"""The suffixes of originals."""


class Cover(Versioned, frozen=True):
    name: str
    classes: tuple[str | None, ...]
    """By label. A removed class leaves None, so that the others keep their labels."""
    shape: tuple[PositiveInt, PositiveInt, Literal[1, 3]]
    preparation: Preparation
    renames: tuple[tuple[AwareDatetime, str, str], ...] = ()
    """(when, old name, new name), by which older runs find their classes."""

    @property
    def names(self) -> dict[int, str]:
        return {label: name for label, name in enumerate(self.classes) if name is not None}

    def name_now(self, name: str, since: datetime) -> str:
        for when, old, new in self.renames:
            if when > since and name == old:
                name = new
        return name


@dataclass(frozen=True)
class DrawnDataset:
    folder: Path

    @property
    def cover(self) -> Cover:
        return read_json(self.folder / "dataset.json", Cover, f"The dataset in {self.folder}")

    @property
    def ready(self) -> bool:
        """Whether two classes have pictures."""
        return sum(bool(self._files(f"{label}-*.npy")) for label in self.cover.names) > 1

    def drawings(self, label: int) -> dict[str, Array]:
        """The prepared images by id, oldest first."""
        return dict(self._read(self._files(f"{label}-*.npy")))

    def recordings(self, label: int) -> dict[str, tuple[Array, int]]:
        """By id, oldest first: the middle image of each, and how many it has. A drawing has one."""
        found = {}
        for name, group in groupby(self._files(f"{label}-*.npy"), lambda p: _recording(p.name)):
            paths = list(group)
            for _, image in self._read([paths[len(paths) // 2]]):
                found[name] = image, len(paths)
        return found

    def add(self, label: int, source: "Source", *, pad: bool = False) -> None:
        """On the `pad`, every mark is meant. From a photo, specks and ruled lines are removed."""
        from ..pictures.open import open_picture

        picture, original = open_picture(source), io.BytesIO()
        picture.save(original, "PNG")
        self._keep(label, PAD if pad else PHOTO, {"": original.getvalue()})

    def record(self, label: int, jpegs: Iterable[bytes]) -> None:
        """Keeps the frames of one recording, but for any that are blank."""
        self._keep(label, FRAME, {f"-{number:04}": jpeg for number, jpeg in enumerate(jpegs)})

    def remove(self, drawing: str) -> Callable[[], None]:
        """Removes the drawing or recording with this id. The function returned puts it back."""
        files = [path for path in self._files("*") if _recording(path.name) == drawing]
        if not files:
            raise GlassnetError("That drawing has already been removed.")
        contents = {path: path.read_bytes() for path in files}
        for path in files:
            remove(path)

        def put_back() -> None:
            with self._editing(int(drawing.partition("-")[0])):
                for path, content in contents.items():
                    with atomic_file(path) as file:
                        file.write(content)

        return put_back

    def prepare_again(self) -> int:
        """Makes the images afresh from their originals, and returns how many came out otherwise."""
        changed = 0
        with self._editing() as cover:
            images = {k: v for label in cover.names for k, v in self.drawings(label).items()}
            for suffix in (PAD, PHOTO, FRAME):
                for path in self._files(f"*{suffix}"):
                    stem = path.name.removesuffix(suffix)
                    image = self._prepared(path, suffix)
                    if image is not None and (image != images.get(stem, image)).any():
                        self._save(stem, image)
                        changed += 1
        return changed

    def add_classes(self, names: Iterable[str]) -> None:
        with self._editing() as cover:
            new = [name for name in _distinct(names) if name not in cover.classes]
            self._change(classes=(*cover.classes, *new))

    def rename_class(self, label: int, text: str) -> None:
        name = checked(text, "class")
        with self._editing(label) as cover:
            if name in cover.classes and name != cover.names[label]:
                raise GlassnetError(f'There is already a class "{name}".')
            self._change(
                classes=(*cover.classes[:label], name, *cover.classes[label + 1 :]),
                renames=(*cover.renames, (datetime.now(UTC), cover.names[label], name)),
            )

    def remove_class(self, label: int) -> None:
        """With its drawings, for good."""
        with self._editing(label) as cover:
            if len(cover.names) == 1:
                raise GlassnetError("This is the last class. Delete the dataset instead.")
            self._change(classes=(*cover.classes[:label], None, *cover.classes[label + 1 :]))
            for path in self._files(f"{label}-*"):
                with suppress(OSError):
                    path.unlink()

    def dataset(self) -> Dataset:
        """Classes that have no pictures yet are left out."""
        written = []
        for path in self._files("*.npy"):
            with suppress(FileNotFoundError):
                written.append((path.name, path.stat().st_mtime_ns))
        return _dataset(self, self.cover, tuple(written))

    def _keep(self, label: int, suffix: str, originals: dict[str, bytes]) -> None:
        """`originals` are by what each adds to the new name."""
        prepared = {end: self._prepared(original, suffix) for end, original in originals.items()}
        images = {end: image for end, image in prepared.items() if image is not None}
        if not images:
            raise GlassnetError("Nothing drawn: the picture looks blank.")
        with self._editing(label):
            # Later than the last, however coarse the clock.
            times = [int(path.name.split("-")[1]) + 1 for path in self._files(f"{label}-*.npy")]
            stem = f"{label}-{max([time.time_ns(), *times]):020}-{secrets.token_hex(2)}"
            for end, image in images.items():
                with atomic_file(self.folder / "drawings" / f"{stem}{end}{suffix}") as file:
                    file.write(originals[end])
                self._save(stem + end, image)

    def _read(self, paths: Iterable[Path]) -> Iterator[tuple[str, Array]]:
        shape = self.cover.shape
        for path in paths:
            try:
                yield path.stem, np.load(path).reshape(shape)
            except FileNotFoundError:
                continue  # removed just now
            except (OSError, ValueError, EOFError):
                raise GlassnetError(f"The drawing {path} is damaged. Delete it.") from None

    @contextmanager
    def _editing(self, label: int | None = None) -> Iterator[Cover]:
        """As the only writer, and only while the dataset and that class are there."""
        if not is_drawn(self.folder):
            raise GlassnetError("This dataset has been deleted.")
        with FileLock(self.folder / "dataset.lock"):
            cover = self.cover
            if label is not None and label not in cover.names:
                raise GlassnetError("That class has been removed.")
            yield cover

    def _change(self, **changes: Any) -> None:
        changed = self.cover.model_copy(update=changes | {"format": FORMAT})
        write_json(self.folder / "dataset.json", changed)

    def _prepared(self, original: "Source", suffix: str) -> Array | None:
        from ..pictures.open import open_picture
        from ..pictures.prepare import prepare

        cover, picture = self.cover, open_picture(original)
        return prepare(picture, cover.preparation, cover.shape, pad=suffix == PAD).pixels

    def _save(self, stem: str, image: Array) -> None:
        with atomic_file(self.folder / "drawings" / f"{stem}.npy") as file:
            np.save(file, image)

    def _files(self, pattern: str) -> list[Path]:
        return sorted((self.folder / "drawings").glob(pattern))


def start_drawn_dataset(name: str, classes: Iterable[str], *, things: bool = False) -> DrawnDataset:
    """For drawings and writing, in MNIST's form; or for photos of `things`, in colour."""
    cover = Cover(
        name=free_name(name),
        classes=_distinct(classes),
        shape=PHOTO_SHAPE if things else (28, 28, 1),
        preparation="none" if things else "handwriting",
    )
    if len(cover.classes) < 2:
        raise GlassnetError("Name at least two classes, with commas between them.")
    with new_folder(name) as folder, atomic_folder(folder) as scratch:
        (scratch / "drawings").mkdir()
        write_json(scratch / "dataset.json", cover)
    return DrawnDataset(folder)


def drawn_datasets() -> dict[str, DrawnDataset]:
    return {name: DrawnDataset(path) for name, path in own_folders().items() if is_drawn(path)}


def is_drawn(folder: Path) -> bool:
    return (folder / "drawings").is_dir()


@lru_cache(1)
def _dataset(book: DrawnDataset, cover: Cover, written: object) -> Dataset:
    """Pages ask at every rerun, and photos are large. `written` changes whenever an image does."""
    piles = {name: pile for label, name in cover.names.items() if (pile := book.drawings(label))}
    if len(piles) < 2:
        raise GlassnetError(f'"{cover.name}" needs pictures of at least two classes.')
    images = np.array([image for pile in piles.values() for image in pile.values()], np.uint8)
    labels = np.repeat(np.arange(len(piles)), [len(pile) for pile in piles.values()])
    names = [_recording(stem) for pile in piles.values() for stem in pile]
    recordings = np.unique(names, return_inverse=True)[1] if len({*names}) < len(names) else None
    parts = split(images, labels, recordings=recordings)
    about = {"preparation": cover.preparation, "source": "Made on the Data page"}
    return make_dataset(cover.name, images, labels, parts, list(piles), **about)


def _recording(file_name: str) -> str:
    return "-".join(file_name.partition(".")[0].split("-")[:3])


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(checked(name, "class") for name in names if tidy(name)))
