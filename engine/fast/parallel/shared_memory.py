"""Arrays that several processes see, and a place for those processes to wait for each other."""

import mmap
import os
import secrets
import sys
import tempfile
from functools import partial
from math import prod
from time import perf_counter, sleep

import numpy as np

from ...nn.layer import Array, Shape

Layout = dict[str, tuple[Shape, type]]
SPIN_SECONDS = 0.002
give_way = partial(sleep, 0) if sys.platform == "win32" else os.sched_yield
"""On a busy machine, the process being waited for may need this very core."""


class SharedArrays:
    """One nameless block of memory, so that a killed process leaves nothing behind.

    A child opens it with the parent's `handle`: a tag on Windows, else an inherited descriptor.
    """

    def __init__(self, layout: Layout, handle: int | None = None) -> None:
        sizes = [prod(shape) * np.dtype(kind).itemsize for shape, kind in layout.values()]
        starts = np.cumsum([0, *((size + 4095) // 4096 * 4096 for size in sizes)]).tolist()
        self.inherited: tuple[int, ...] = ()
        if sys.platform == "win32":
            self.handle = handle or secrets.randbits(63)
            memory = mmap.mmap(-1, starts[-1], tagname=f"glassnet-{self.handle}")
        else:
            self.handle = handle or _nameless_file(starts[-1])
            self.inherited = (self.handle,)
            memory = mmap.mmap(self.handle, starts[-1])
        self.arrays: dict[str, Array] = {
            name: np.ndarray(shape, kind, memory, start)
            for (name, (shape, kind)), start in zip(layout.items(), starts, strict=False)
        }

    def close(self) -> None:
        """The arrays stay usable; no further process can open them."""
        for descriptor in self.inherited:
            os.close(descriptor)
        self.inherited = ()


def _nameless_file(size: int) -> int:
    if hasattr(os, "memfd_create"):  # most builds for Linux; it never touches the disk
        descriptor = os.memfd_create("glassnet")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    os.ftruncate(descriptor, size)
    return descriptor


class Meeting:
    """A barrier: nobody returns from `wait` until everybody has called it.

    Members send a byte to the leader (rank 0), who answers once all have. The pipes make each
    process's writes visible to the others, and report a death as EOFError. Sleeping on a pipe
    costs a tenth of a small step, so a waiter first watches a counter that says the byte is there.
    """

    def __init__(self, rank: int, counters: Array, pipes: dict[int, tuple[int, int]]) -> None:
        """`pipes` maps another's rank to the descriptors for reading from and writing to it."""
        self._rank, self._pipes = rank, pipes
        self._counters = counters.reshape(-1).data
        self._spacing = counters.shape[1]  # a cache line each
        self._count = 0

    def wait(self) -> None:
        self._count += 1
        if self._rank == 0:
            self._listen()
            self._speak()
        else:
            self._speak()
            self._listen()

    def _speak(self) -> None:
        for _, writing in self._pipes.values():
            os.write(writing, b".")
        self._counters[self._rank * self._spacing] = self._count

    def _listen(self) -> None:
        deadline = perf_counter() + SPIN_SECONDS
        for rank, (reading, _) in self._pipes.items():
            while self._counters[rank * self._spacing] < self._count and perf_counter() < deadline:
                give_way()
            if not os.read(reading, 1):
                raise EOFError
