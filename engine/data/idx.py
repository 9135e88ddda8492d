"""IDX, MNIST's format: two zero bytes, a type, a count of axes, their lengths, then the values."""

from io import BufferedIOBase
from math import prod
from typing import IO

import numpy as np

from ..errors import GlassnetError
from ..nn.layer import Array

TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def is_idx(head: bytes) -> bool:
    """Judges by a file's first four bytes."""
    return len(head) == 4 and head[:2] == b"\0\0" and head[2] in TYPES and 1 <= head[3] <= 4


def read_header(file: IO[bytes] | BufferedIOBase, name: str) -> tuple[tuple[int, ...], np.dtype]:
    """The shape and the type of the values that follow."""
    if not is_idx(head := file.read(4)):
        raise GlassnetError(f"{name} is not an IDX file.")
    shape = tuple(int.from_bytes(file.read(4), "big") for _ in range(head[3]))
    return shape, np.dtype(TYPES[head[2]])


def read_idx(file: BufferedIOBase, name: str, most_bytes: int = 1 << 32) -> Array:
    shape, kind = read_header(file, name)
    if not 0 < prod(shape) * kind.itemsize <= most_bytes:
        raise GlassnetError(f"{name} claims a shape of {list(shape)}, which is empty or too large.")
    values = np.empty(shape, kind)
    if file.readinto(values.reshape(-1).view(np.uint8).data) != values.nbytes:
        raise GlassnetError(f"{name} is cut short.")
    return values
