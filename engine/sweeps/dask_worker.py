"""What a Dask worker does: it trains a copy of a run for a few seconds, and sends back the changes.

Only built-in types travel, because the two ends may know this package by different names.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..runs import locks
from ..runs.run import Run
from ..system.files import atomic_folder
from ..training.user_layers import Versions, layer_versions
from .process_pool import ProcessPool

Files = dict[str, bytes]
_pool = ProcessPool()


def leg(worker: Any, files: Files, dataset: str, seconds: float) -> dict[str, bytes | None] | str:
    """Each file, or None if unchanged. Without `dataset`, this worker's address instead."""
    pictures = Path(worker.local_directory) / dataset
    if not pictures.exists():
        return str(worker.address)
    with TemporaryDirectory(prefix="glassnet-", dir=worker.local_directory) as scratch:
        run = Run(Path(scratch))
        (run.folder / "weights").mkdir()
        _write(files, run.folder)
        try:
            _pool.train(run, 1, str(pictures), seconds)
        finally:
            locks.forget(run.id)
            locks.forget(run.id + locks.LAUNCH)
        paths = [path for path in run.folder.rglob("[!.]*") if path.is_file()]
        after = {path.relative_to(run.folder).as_posix(): path.read_bytes() for path in paths}
    return {name: None if data == files.get(name) else data for name, data in after.items()}


def keep_dataset(worker: Any, files: Files, dataset: str) -> None:
    """Dask deletes the copy when the worker ends."""
    pictures = Path(worker.local_directory) / dataset
    if not pictures.exists():
        with atomic_folder(pictures) as scratch:
            _write(files, scratch)


def layers(worker: Any, kinds: list[str]) -> Versions:
    return layer_versions(kinds)


def rest(worker: Any) -> None:
    """Ends the processes that have nothing to train."""
    _pool.close()


def _write(files: Files, folder: Path) -> None:
    for name, data in files.items():
        (folder / name).write_bytes(data)
