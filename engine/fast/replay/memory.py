"""Where the intermediate results of a recording lie.

Each takes the place of one that is no longer needed, so a step keeps to little memory, and finds
it in the cache.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...nn.layer import Array, Shape

LINE_BYTES = 64
"""Bytes in a cache line. Arrays that start on one are read faster."""


def aligned(size: int) -> Array:
    memory = np.empty(size + LINE_BYTES, np.uint8)
    return memory[-memory.ctypes.data % LINE_BYTES :][:size]


@dataclass(eq=False)
class Buffer:
    """The memory of one result, which is in use from call `first` to call `last`."""

    size: int
    first: int = -1
    last: int = -1
    overwrites: "Buffer | None" = None
    memory: Array | None = None
    start: int = 0


class BufferView(NamedTuple):
    """An array inside a buffer."""

    buffer: Buffer
    offset: int
    shape: Shape
    strides: Shape
    dtype: np.dtype[Any]

    def array(self) -> Array:
        home = self.buffer.overwrites or self.buffer
        start = home.start + self.offset
        return np.ndarray(self.shape, self.dtype, home.memory, start, self.strides)


class Scratch:
    """Memory for recordings that are never played at the same time."""

    def __init__(self) -> None:
        self._memory = np.empty(0, np.uint8)

    def place(self, buffers: list[Buffer]) -> None:
        """Gives each buffer, in order of first use, the lowest place that is free for it."""
        placed: list[Buffer] = []
        for buffer in buffers:
            placed = [other for other in placed if other.last >= buffer.first]
            buffer.start = 0
            for other in sorted(placed, key=lambda other: other.start):
                if buffer.start + buffer.size <= other.start:
                    break
                buffer.start = other.start + -(-other.size // LINE_BYTES) * LINE_BYTES
            placed.append(buffer)
        needed = max((buffer.start + buffer.size for buffer in buffers), default=0)
        if needed > len(self._memory):
            self._memory = aligned(needed)
        for buffer in buffers:
            buffer.memory = self._memory
