"""What this computer can give to training."""

import os
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

CONTAINER = Path("/sys/fs/cgroup")


@cache
def usable_cores() -> int:
    """Physical cores, less those that an affinity mask or a container's quota takes away.

    The environment variable GLASSNET_CORES sets another number.
    """
    chosen = os.environ.get("GLASSNET_CORES", "")
    if chosen.isdecimal():
        return max(int(chosen), 1)
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if sys.platform != "darwin":
        cores = min(cores, len(psutil.Process().cpu_affinity()))
    with suppress(OSError, ValueError):
        quota, period = (CONTAINER / "cpu.max").read_text().split()
        cores = min(cores, int(quota) // int(period))
    return max(cores, 1)


def usable_memory() -> int:
    """Free bytes, less what a container or `ulimit -v` forbids."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        free = min(free, _room_in_container())
    if sys.platform == "linux":
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return max(int(free), 0)


def _room_in_container() -> int:
    """Its limit, less what it uses. Cached files count as used, but give way when asked."""
    limit, used = (int((CONTAINER / f"memory.{name}").read_text()) for name in ("max", "current"))
    parts = dict(line.split() for line in (CONTAINER / "memory.stat").read_text().splitlines())
    return limit - used + sum(int(parts.get(name, 0)) for name in ("active_file", "inactive_file"))


class _OneBlasThread:
    """We share the cores out ourselves. BLAS threads on top would fight over them, and would change
    the last bits of products. The limit is the whole process's, so it lasts while any of our
    threads is inside `with one_blas_thread`, and the last to leave puts back what it was."""

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._before = [library.num_threads for library in _blas()]
            self._inside += 1
            _set_blas_threads([1] * len(_blas()))

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                _set_blas_threads(self._before)


one_blas_thread = _OneBlasThread()


def _set_blas_threads(counts: list[int]) -> None:
    for library, count in zip(_blas(), counts, strict=True):
        library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()  # or it would ignore every thread but this one


@cache
def _blas() -> list[LibController]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
