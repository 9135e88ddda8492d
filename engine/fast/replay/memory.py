"""Where the intermediate results of a recording lie.

Each takes the place of one that is no longer needed, so a step keeps to little memory, and finds
it in the cache.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...nn.layer import Array, Shape

LINE = 64
"""Bytes in a cache line. Arrays that start on one are read faster."""


def aligned(size: int) -> Array:
    memory = np.empty(size + LINE, np.uint8)
    return memory[-memory.ctypes.data % LINE :][:size]


@dataclass(eq=False)
class Block:
    """The memory of one result, which is in use from call `first` to call `last`."""

    size: int
    first: int = -1
    last: int = -1
    overwrites: "Block | None" = None
    memory: Array | None = None
    start: int = 0


class View(NamedTuple):
    """An array inside a block."""

    block: Block
    offset: int
    shape: Shape
    strides: Shape
    dtype: np.dtype[Any]

    def array(self) -> Array:
        home = self.block.overwrites or self.block
        start = home.start + self.offset
        return np.ndarray(self.shape, self.dtype, home.memory, start, self.strides)


class Scratch:
    """Memory for recordings that are never played at the same time."""

    def __init__(self) -> None:
        self._memory = np.empty(0, np.uint8)

    def place(self, blocks: list[Block]) -> None:
        """Gives each block, in order of first use, the lowest place that is free for it."""
        placed: list[Block] = []
        for block in blocks:
            placed = [other for other in placed if other.last >= block.first]
            block.start = 0
            for other in sorted(placed, key=lambda other: other.start):
                if block.start + block.size <= other.start:
                    break
                block.start = other.start + -(-other.size // LINE) * LINE
            placed.append(block)
        needed = max((block.start + block.size for block in blocks), default=0)
        if needed > len(self._memory):
            self._memory = aligned(needed)
        for block in blocks:
            block.memory = self._memory
