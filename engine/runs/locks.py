"""Who owns a run, and whose turn it is to train.

The operating system holds the locks, so a dead process blocks nothing. They lie outside the runs'
folders, because Windows cannot delete a folder with an open file in it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..system.files import home, next_name

POLL_SECONDS = 0.05
CORES = "training"
"""The lock of whoever has the turn to train."""
NAMES = "names"
"""The lock of whoever is naming a run."""
LAUNCH = "-launch"
"""After a run's id: the lock of whoever starts its worker."""


def lock(name: str) -> BaseFileLock:
    return FileLock(_path(name), thread_local=False)


def is_held(name: str) -> bool:
    """Asking holds the lock for an instant, so whoever wants to keep it should wait a little."""
    try:
        _path(name).stat()
        with lock(name).acquire(timeout=0):
            return False
    except OSError as error:  # anything else: no such file, or a read-only home
        return isinstance(error, Timeout)


def cores_are_taken() -> bool:
    return is_held(CORES)


def holder_of_cores() -> str | None:
    """As given to `turn_to_train`. None if nothing is training."""
    if not cores_are_taken():
        return None
    try:
        return _path(CORES).with_suffix(".txt").read_text("utf-8", "replace")
    except OSError:
        return ""


def forget(name: str) -> None:
    with suppress(OSError):  # on Windows, while another process is looking at it
        _path(name).unlink()


@contextmanager
def turn_to_train(give_up: Callable[[], bool] = lambda: False, holder: str = "") -> Iterator[None]:
    """Waits, first come first served, until nothing else is training or `give_up()` is true.

    `holder` is a run's id, or words for whatever else is to train.
    """
    ticket, cores = next_name("queue", _tickets()), lock(CORES)
    try:
        with lock(ticket):
            while not give_up():
                if not any(_is_waiting(other) for other in _tickets() if other < ticket):
                    with suppress(Timeout):
                        cores.acquire(timeout=0)
                        _path(CORES).with_suffix(".txt").write_text(holder, "utf-8", "replace")
                        break
                time.sleep(POLL_SECONDS)
        forget(ticket)
        yield
    finally:
        cores.release()


def _tickets() -> list[str]:
    return [path.stem for path in _path(CORES).parent.glob("queue-*")]


def _is_waiting(ticket: str) -> bool:
    if not (waiting := is_held(ticket)):
        forget(ticket)
    return waiting


def _path(name: str) -> Path:
    return home() / "locks" / f"{name}.lock"
