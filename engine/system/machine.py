"""What this computer can give to training."""

import ctypes
import os
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil
from threadpoolctl import ThreadpoolController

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
        free = min(free, int((CONTAINER / "memory.max").read_text()))
    if sys.platform == "linux":
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return int(free)


def use_one_blas_thread() -> None:
    """We share the cores out ourselves; BLAS threads on top would fight over them.

    They would also change the last bits of products. The limit is the whole process's and is never
    lifted, since another thread may still be relying on it.
    """
    _blas().limit(limits=1, user_api="blas")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def reuse_freed_memory() -> None:
    """Tells glibc to keep freed memory. Else every step pays the system for fresh pages."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        for setting, value in (
            (trim_threshold, 1 << 30),
            (mmap_threshold, 32 << 20),
            (arena_max, 1),
        ):
            ctypes.CDLL(None).mallopt(setting, value)
