"""Who owns a run, and whose turn it is to train.

The operating system holds the locks, so a dead process blocks nothing. They lie outside the runs'
folders, because Windows cannot delete a folder with an open file in it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ..system.files import home

POLL_SECONDS = 0.05
CORES = "training"
"""The lock of whoever has the turn to train."""


def lock(name: str) -> BaseFileLock:
    return FileLock(_path(name), thread_local=False)


def is_held(name: str) -> bool:
    """Asking holds the lock for an instant, so whoever wants to keep it should wait a little."""
    if not _path(name).exists():
        return False
    try:
        with lock(name).acquire(timeout=0):
            return False
    except OSError as error:  # anything else means a read-only home, where nothing is training
        return isinstance(error, Timeout)


def cores_are_taken() -> bool:
    return is_held(CORES)


def forget(name: str) -> None:
    _path(name).unlink(missing_ok=True)


@contextmanager
def turn_to_train(give_up: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Waits, first come first served, until nothing else is training or `give_up()` is true."""
    ticket, cores = f"queue-{time.time_ns():020}", lock(CORES)
    with lock(ticket):
        while not give_up():
            if not any(map(_is_waiting, _tickets_before(ticket))):
                try:
                    cores.acquire(timeout=0)
                    break
                except Timeout:
                    pass
            time.sleep(POLL_SECONDS)
    forget(ticket)
    try:
        yield
    finally:
        cores.release()


def _tickets_before(ticket: str) -> list[str]:
    return [path.stem for path in _path(ticket).parent.glob("queue-*") if path.stem < ticket]


def _is_waiting(ticket: str) -> bool:
    if not (waiting := is_held(ticket)):
        forget(ticket)
    return waiting


def _path(name: str) -> Path:
    return home() / "locks" / f"{name}.lock"
