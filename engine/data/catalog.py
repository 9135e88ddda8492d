"""All datasets, by name: the built-in ones and the user's own, imported or drawn."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..errors import GlassnetError
from . import builtin
from .builtin.points import family
from .dataset import Dataset, read_dataset, read_info
from .drawn import DrawnDataset, is_drawn
from .user_datasets import built_in, folder_of, own_folders


def dataset_names() -> list[str]:
    """Those that can be trained on; a drawn one needs drawings of two classes first."""
    own = own_folders().items()
    ready = [name for name, folder in own if not is_drawn(folder) or DrawnDataset(folder).ready]
    return list(dict.fromkeys([*builtin.BUILT_IN, *ready]))


def load_dataset(name: str, progress: Callable[[float], object] | None = None) -> Dataset:
    """`progress` hears the share done of a download, if one is needed."""
    if built_in(name):
        return builtin.load_builtin(name, progress)
    folder = _own_folder(name)
    return DrawnDataset(folder).dataset() if is_drawn(folder) else read_dataset(folder)


def outline(name: str) -> tuple[tuple[int, ...], int]:
    """The picture shape and the number of classes, without unpacking or downloading anything."""
    if built_in(name):
        return builtin.outline(name)
    folder = _own_folder(name)
    info = DrawnDataset(folder).dataset().info if is_drawn(folder) else read_info(folder)
    return info.shape, len(info.classes)


def holds_rows(name: str) -> bool:
    """Whether it is points or a table. It is quick, and False for a dataset that is not there."""
    if built_in(name):
        return bool(family(name))
    with suppress(GlassnetError):
        return not is_drawn(folder := _own_folder(name)) and not read_info(folder).has_images
    return False


def _own_folder(name: str) -> Path:
    if (folder := folder_of(name)).exists():
        return folder
    raise GlassnetError(f'There is no dataset "{name}". Choose from {", ".join(dataset_names())}.')
