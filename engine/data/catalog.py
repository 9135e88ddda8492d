"""All datasets, by name: the built-in ones and the user's own."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import GlassnetError
from ..files import home
from . import builtin
from .dataset import Dataset, read_dataset, read_info


def own_folders() -> dict[str, Path]:
    """The user's datasets that can be read."""
    folders = {}
    for folder in sorted((home() / "datasets").glob("[!.]*")):
        with suppress(GlassnetError):
            folders[read_info(folder).name] = folder
    return folders


def dataset_names() -> list[str]:
    return [*builtin.BUILT_IN, *own_folders()]


def load_dataset(name: str, progress: Callable[[float], object] | None = None) -> Dataset:
    """`progress` hears the share done of a download, if one is needed."""
    if name in builtin.BUILT_IN:
        return builtin.load_builtin(name, progress)
    return read_dataset(_own_folder(name))


def outline(name: str) -> tuple[tuple[int, int, int], int]:
    """The picture shape and the number of classes, without loading or downloading anything."""
    if name in builtin.BUILT_IN:
        return builtin.outline(name)
    info = read_info(_own_folder(name))
    return info.shape, len(info.classes)


def _own_folder(name: str) -> Path:
    if folder := own_folders().get(name):
        return folder
    raise GlassnetError(f'There is no dataset "{name}". Choose from {", ".join(dataset_names())}.')
