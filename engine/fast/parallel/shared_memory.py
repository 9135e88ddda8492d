"""Arrays that several processes see."""

import mmap
import os
import secrets
import sys
import tempfile
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from ...nn.layer import Array, Shape

Allocation = dict[str, tuple[Shape, DTypeLike]]


class SharedArrays:
    """One nameless block of memory, so that a killed process leaves nothing behind.

    A child opens it with the parent's `handle`: a tag on Windows, else an inherited descriptor.
    """

    def __init__(self, layout: Allocation, handle: int | None = None) -> None:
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
