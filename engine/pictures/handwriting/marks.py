"""A piece of ink, and where it lies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ...nn.layer import Array


@dataclass(frozen=True, eq=False)
class Mark:
    """Some ink: one connected piece, or several joined."""

    left: int
    top: int
    mask: Array
    strength: float = 1.0
    """How dark it is, 0..1."""

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right, bottom."""
        return self.left, self.top, self.left + self.width, self.top + self.height

    @property
    def width(self) -> int:
        return int(self.mask.shape[1])

    @property
    def height(self) -> int:
        return len(self.mask)

    @property
    def middle(self) -> float:
        """Its middle column."""
        return self.left + self.width / 2

    @property
    def size(self) -> int:
        return max(self.width, self.height)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def pen(self) -> float:
        """The width of its strokes. A long stroke's area is that times half of its outline."""
        framed = np.pad(self.mask, 1)
        steps = sum(np.count_nonzero(np.diff(framed, axis=axis)) for axis in (0, 1))
        return float(2 * self.area / max(steps * np.pi / 4, 1))

    @property
    def length(self) -> float:
        """That of all its strokes."""
        return self.area / self.pen

    @cached_property
    def slant(self) -> float:
        """How far its ink moves to the right for each pixel down, by least squares."""
        rows, columns = (along - along.mean() for along in np.nonzero(self.mask))
        return float(rows @ columns / max(rows @ rows, 1))

    @cached_property
    def elongation(self) -> float:
        """How many times longer than wide it is, whichever way it lies."""
        spread = np.cov(np.nonzero(self.mask), bias=True) + np.eye(2) / 12  # a pixel's own spread
        least, most = np.linalg.eigvalsh(spread)
        return float(np.sqrt(most / least))

    def with_ink(self, rows: Array, columns: Array) -> "Mark":
        """A mark of the same pen on these pixels, which are counted from this one's corner."""
        top, left = int(rows.min()), int(columns.min())
        mask = np.zeros((rows.max() - top + 1, columns.max() - left + 1), bool)
        mask[rows - top, columns - left] = True
        return Mark(self.left + left, self.top + top, mask, self.strength)

    def holds(self, other: "Mark") -> bool:
        a, b = self.box, other.box
        return a[0] < b[0] and a[1] < b[1] and b[2] < a[2] and b[3] < a[3]

    def gaps(self, other: "Mark") -> tuple[int, int]:
        """Between their boxes, across and down. An overlap is negative."""
        a, b = self.box, other.box
        return max(a[0], b[0]) - min(a[2], b[2]), max(a[1], b[1]) - min(a[3], b[3])

    def distance(self, other: "Mark") -> float:
        """Between their nearest ink."""
        both = self | other
        blank = Mark(both.left, both.top, np.zeros_like(both.mask))
        return float(
            ndimage.distance_transform_edt(~(blank | self).mask)[(blank | other).mask].min()
        )

    def __or__(self, other: "Mark") -> "Mark":
        left, top = min(self.left, other.left), min(self.top, other.top)
        right, bottom = max(self.box[2], other.box[2]), max(self.box[3], other.box[3])
        mask = np.zeros((bottom - top, right - left), bool)
        for part in (self, other):
            mask[part.top - top :, part.left - left :][: part.height, : part.width] |= part.mask
        return Mark(left, top, mask, max(self.strength, other.strength))
