"""How much an import may hold. docs/datasets.md lists these too."""

from ...errors import GlassnetError
from ...system.machine import usable_memory

MOST_BYTES = 50 * 10**9
"""Of all the files, and again of all that is unpacked from them."""
MOST_FILES = 1_000_000
MOST_IMAGES = 5_000_000
"""Also the most lines in a table."""
MOST_VALUES = 4 * 10**9
"""Pictures × height × width × channels."""
MOST_CLASSES = 10_000
MOST_FEATURES, MOST_CELLS = 5_000, 500_000_000
"""Of a table of features."""
SMALLEST_SIDE, LONGEST_SIDE = 2, 256
LONGEST_LINE = 8_000_000


def check(count: int, most: int, what: str) -> None:
    if count > most:
        raise GlassnetError(f"This is too large to import: the limit is {most:,} {what}.")


def check_unpacked(unpacked: int, packed: int) -> None:
    check(unpacked, MOST_BYTES, "bytes, unpacked")
    if unpacked > 500_000_000 + 200 * packed:  # no pictures pack as well as this
        raise GlassnetError(
            "This is too large to import: the limit is 500 MB, unpacked, "
            "for a file that grows to more than 200 times its size."
        )


def check_cells(cells: int, bytes_each: int = 30) -> None:
    """Refuses a table of features that is yet to be read."""
    check(cells, MOST_CELLS, "cells")
    if cells * bytes_each > (free := usable_memory()):
        raise GlassnetError(
            f"This table needs about {cells * bytes_each / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB is free. Import fewer rows or columns."
        )


def check_room(images: int, values_each: int) -> None:
    """Refuses pictures that are yet to be read."""
    check(images, MOST_IMAGES, "pictures")
    check(images * values_each, MOST_VALUES, "pixel values (pictures × height × width × channels)")
    if images * values_each > (free := usable_memory()):
        raise GlassnetError(
            f"These pictures need {images * values_each / 1e9:,.1f} GB of memory, and "
            f"{free / 1e9:,.1f} GB is free. Import fewer, or smaller ones."
        )
