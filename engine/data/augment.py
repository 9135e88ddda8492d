"""Augmentation: showing the network a slightly different picture every time."""

from dataclasses import astuple, dataclass
from functools import cache

import numpy as np

from ..nn.layer import Array

ELASTIC_KNOTS = 4


@dataclass(frozen=True)
class Augmentation:
    """The largest change of each kind; every warp draws its own amounts up to these."""

    shift: float = 0.0
    """In pixels. A whole number, with no turn, stretch or bend, moves by whole pixels."""
    rotate: float = 0.0
    """In degrees. Pictures are also slanted, by up to half as much."""
    scale: float = 0.0
    """As a share of the size, drawn separately for height and width."""
    elastic: float = 0.0
    """In pixels: how far a smooth random bend typically moves a point."""
    flip: bool = False
    erase: float = 0.0
    """The longest side, as a share of the image's, of a grey patch that covers every second one."""

    def __bool__(self) -> bool:
        return any(astuple(self))

    def apply(self, images: Array, rng: np.random.Generator, warps: int | None = None) -> None:
        """Changes (n, height, width, channels) bytes in place; what comes into view is black.

        Image i gets warp number i mod `warps`. Drawing a warp costs far more than applying it, so
        training shares each among images that fall in different batches.
        """
        n, height, width, channels = images.shape
        warps = min(warps or n, n)
        corners, shares = _bilinear(*self._sources(warps, height, width, rng), height, width)
        for warp in range(warps):
            group = images[warp::warps]
            pixels = group.reshape(len(group), -1, channels).swapaxes(0, 1)
            rows = np.ascontiguousarray(pixels).reshape(height * width, -1).astype(np.float32)
            blended = shares[warp] @ rows.take(corners[warp], axis=0)
            blended += 0.5
            warped = blended.astype(np.uint8).reshape(height, width, -1, channels)
            group[:] = warped.transpose(2, 0, 1, 3)
        if self.erase:
            self._erase(images, rng)

    def _erase(self, images: Array, rng: np.random.Generator) -> None:
        """Random erasing (Zhong et al., 2017), so that no answer can hang on one detail."""
        chosen, shape = np.flatnonzero(rng.random(len(images)) < 0.5), np.array(images.shape[1:3])
        longest = np.rint(self.erase * shape).astype(int)
        sizes = rng.integers(longest // 2, longest + 1, (len(chosen), 2))
        corners, greys = rng.integers(shape - sizes + 1), rng.integers(256, size=len(chosen))
        for i, (top, left), (tall, wide), grey in zip(chosen, corners, sizes, greys, strict=True):
            images[i, top : top + tall, left : left + wide] = grey

    def _sources(
        self, count: int, height: int, width: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """For every warp and output pixel, the row and the column that it is read from."""
        turn, slant, tall, wide, down, right, mirror = rng.uniform(-1, 1, (7, count, 1, 1))
        down, right = self.shift * down, self.shift * right
        if self.shift % 1 == 0 and not (self.rotate or self.scale or self.elastic):
            down, right = np.rint(down), np.rint(right)  # so that nothing is blurred
        angle = np.radians(self.rotate) * turn
        skew = angle + np.radians(min(self.rotate, 30)) / 2 * slant
        y = (np.arange(height)[:, None] - (height - 1) / 2 - down) / (1 + self.scale * tall)
        x = (np.arange(width) - (width - 1) / 2 - right) / (1 + self.scale * wide)
        if self.flip:
            x = np.where(mirror < 0, -x, x)
        rows = _outer_sum(np.cos(skew) * y + (height - 1) / 2, -np.sin(angle) * x)
        columns = _outer_sum(np.sin(skew) * y + (width - 1) / 2, np.cos(angle) * x)
        if self.elastic:
            knots = rng.standard_normal((2, count, ELASTIC_KNOTS, ELASTIC_KNOTS), np.float32)
            bend = _smooth(height) @ (self.elastic * knots) @ _smooth(width).T
            rows += bend[0]
            columns += bend[1]
        return rows.reshape(count, -1), columns.reshape(count, -1)


def _outer_sum(column: Array, row: Array) -> Array:
    return column.astype(np.float32) + row.astype(np.float32)


@cache
def _smooth(size: int) -> Array:
    """(size, knots): bell curves that spread a few random numbers along an axis."""
    distance = np.linspace(0, ELASTIC_KNOTS - 1, size)[:, None] - np.arange(ELASTIC_KNOTS)
    bells = np.exp(-(distance**2))
    return np.asarray(bells / np.linalg.norm(bells, axis=1, keepdims=True), np.float32)


def _bilinear(rows: Array, columns: Array, height: int, width: int) -> tuple[Array, Array]:
    """The four pixels round each point, and their shares: (warps, pixels, 4), (…, 1, 4)."""

    def neighbours(points: Array, size: int) -> tuple[Array, list[Array]]:
        first = np.floor(points).clip(0, max(size - 2, 0))
        shares = [(1 - abs(points - first - step)).clip(0, step < size) for step in (0, 1)]
        return first.astype(np.intp), shares

    (top, by_row), (left, by_column) = neighbours(rows, height), neighbours(columns, width)
    first, below, beside = top * width + left, width * (height > 1), int(width > 1)
    corners = np.stack([first + step for step in (0, beside, below, below + beside)], axis=-1)
    shares = np.stack([a * b for a in by_row for b in by_column], axis=-1)
    return corners, shares[:, :, None, :]
