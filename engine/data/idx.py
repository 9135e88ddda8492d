"""IDX, MNIST's format: two zero bytes, a type, a count of axes, their lengths, then the values."""

from io import BufferedIOBase
from math import prod

import numpy as np

from ..errors import GlassnetError
from ..nn.layer import Array

TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_idx(file: BufferedIOBase, name: str, most_bytes: int = 1 << 32) -> Array:
    head = file.read(4)
    if len(head) < 4 or head[:2] != b"\0\0" or head[2] not in TYPES or not 1 <= head[3] <= 4:
        raise GlassnetError(f"{name} is not an IDX file.")
    shape = [int.from_bytes(file.read(4), "big") for _ in range(head[3])]
    kind = np.dtype(TYPES[head[2]])
    if not 0 < prod(shape) * kind.itemsize <= most_bytes:
        raise GlassnetError(f"{name} claims a shape of {shape}, which is empty or too large.")
    values = np.empty(shape, kind)
    if file.readinto(values.reshape(-1).view(np.uint8).data) != values.nbytes:
        raise GlassnetError(f"{name} is cut short.")
    return values
