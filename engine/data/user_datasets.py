"""The folder of the user's own datasets. Adding to it never overwrites, and is all or nothing."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from ..errors import GlassnetError
from ..system.files import Versioned, home, read_json, rename
from .builtin import BUILT_IN
from .builtin.points import family
from .names import checked, tidy

DELETED = "deleted"
"""What dataset.json is renamed to. Windows keeps a folder while any process maps its images."""


class _Named(Versioned, frozen=True):
    name: str


def own_folders() -> dict[str, Path]:
    """The user's datasets that can be read."""
    folders = {}
    for folder in sorted((home() / "datasets").glob("[!.]*")):
        with suppress(GlassnetError):
            folders[read_json(folder / "dataset.json", _Named, "The dataset").name] = folder
    return dict(sorted(folders.items()))


def folder_of(name: str) -> Path:
    """Where the dataset is, or would be. A hash is a safe file name on every system."""
    name = tidy(name)
    hashed = hashlib.sha256(name.encode()).hexdigest()[:16]
    places = (home() / "datasets" / (f"{hashed}-{n}" if n else hashed) for n in count())
    return own_folders().get(name) or next(p for p in places if not (p / DELETED).exists())


def built_in(name: str) -> bool:
    """A dataset of the user's that had a pattern's name first, such as "circles", keeps it."""
    return name not in own_folders() if family(name) else name in BUILT_IN


def stamp(name: str) -> int:
    """Tells a dataset from a later one of the same name, or from itself once changed."""
    with suppress(OSError):
        return (folder_of(name) / "dataset.json").stat().st_mtime_ns
    return 0


def free_name(text: str) -> str:
    name = checked(text, "dataset")
    if built_in(name) or folder_of(name).exists():
        raise GlassnetError(f'There is already a dataset "{name}". Choose another name.')
    return name


@contextmanager
def new_folder(name: str) -> Iterator[Path]:
    """The path for a new dataset, which nobody else can take meanwhile."""
    with _sole_writer():
        yield folder_of(free_name(name))


def delete_dataset(name: str) -> None:
    """Runs that were trained on it still predict. Deleting twice is harmless."""
    if built_in(name):
        raise GlassnetError(f'"{name}" is built in, and cannot be deleted.')
    with _sole_writer(), suppress(FileNotFoundError):
        folder = folder_of(name)
        if not (folder / "dataset.json").exists():
            shutil.rmtree(folder)
        rename(folder / "dataset.json", folder / DELETED)
        _clear(folder)


def _clear(folder: Path) -> None:
    """Removes what it can of a deleted dataset. The mark goes last."""
    with suppress(OSError):
        for path in sorted(folder.iterdir(), key=lambda path: path.name == DELETED):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        folder.rmdir()


@contextmanager
def _sole_writer() -> Iterator[None]:
    with FileLock(home() / "locks" / "datasets.lock"):
        for leftover in (home() / "datasets").glob(".*.part"):  # of a writer that was killed
            shutil.rmtree(leftover, ignore_errors=True)
        for mark in list((home() / "datasets").glob(f"*/{DELETED}")):
            _clear(mark.parent)
        yield
