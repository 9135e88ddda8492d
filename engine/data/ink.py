"""Finding the marks that a pen made, and which of them belong together."""

from dataclasses import dataclass
from functools import cached_property, reduce
from math import ceil, hypot, sqrt
from operator import or_

import numpy as np
from PIL import Image
from scipy import ndimage

from ..nn.layer import Array
from .paper import darkness, spread
from .ruling import erase_rules

FEWEST_PIXELS, MOST_PIXELS = 8_000, 270_000
"""Pictures are searched at a size between these."""
FAINTEST = 0.05
MOST_MARKS, CROWD = 300, 25
Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""


@dataclass(frozen=True, eq=False)
class Mark:
    """Some ink: one connected piece, or several joined."""

    left: int
    top: int
    mask: Array
    strength: float = 1.0

    @property
    def box(self) -> Box:
        return self.left, self.top, self.left + self.width, self.top + self.height

    @property
    def width(self) -> int:
        return int(self.mask.shape[1])

    @property
    def height(self) -> int:
        return len(self.mask)

    @property
    def size(self) -> int:
        return max(self.width, self.height)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    @cached_property
    def pen(self) -> float:
        return stroke_width(self.mask)

    def holds(self, other: "Mark") -> bool:
        a, b = self.box, other.box
        return a[0] < b[0] and a[1] < b[1] and b[2] < a[2] and b[3] < a[3]

    def gaps(self, other: "Mark") -> tuple[int, int]:
        """Between their boxes, across and down. An overlap is negative."""
        a, b = self.box, other.box
        return max(a[0], b[0]) - min(a[2], b[2]), max(a[1], b[1]) - min(a[3], b[3])

    def __or__(self, other: "Mark") -> "Mark":
        left, top = min(self.left, other.left), min(self.top, other.top)
        right, bottom = max(self.box[2], other.box[2]), max(self.box[3], other.box[3])
        mask = np.zeros((bottom - top, right - left), bool)
        for part in (self, other):
            mask[part.top - top :, part.left - left :][: part.height, : part.width] |= part.mask
        return Mark(left, top, mask, max(self.strength, other.strength))


@dataclass(frozen=True, eq=False)
class Page:
    dark: Array
    """The picture with its lighting evened out: 0 is paper."""
    plain: bool
    """Whether it is a drawing or a clean scan, where nearly every mark is meant."""
    marks: list[Mark]
    """The one most likely to be writing comes first."""

    def margin(self, mark: Mark) -> int:
        """The distance to the nearest edge."""
        left, top, right, bottom = mark.box
        return min(left, top, self.dark.shape[1] - right, len(self.dark) - bottom)

    def hugs_edge(self, mark: Mark) -> bool:
        """Whether it is a sliver along an edge: part of a frame, or of a neighbour."""
        (left, top, right, bottom), (height, width) = mark.box, self.dark.shape
        depth = min(right, bottom, width - left, height - top)
        return self.margin(mark) <= 1 and depth < 0.1 * min(height, width)

    def promise(self, mark: Mark) -> float:
        """Writing tends to be dark, long, central, and clear of the edges."""
        (left, top, right, bottom), (height, width) = mark.box, self.dark.shape
        off_centre = hypot((left + right) / width - 1, (top + bottom) / height - 1)
        edge = 0.03 if self.hugs_edge(mark) else 0.4 if self.margin(mark) <= 1 else 1
        size = sqrt(min(mark.area, 3 * mark.height**2)) * min(1, mark.area / mark.pen**2 / 8)
        return mark.strength**2 * size * edge / (1 + 2 * off_centre**2)

    def without_specks(self) -> list[Mark]:
        main, *others = self.marks
        least = min(0.3 * main.pen**2, 0.02 * main.area)
        return [main, *(mark for mark in others if mark.area > least and not self.hugs_edge(mark))]

    def is_frame(self, mark: Mark) -> bool:
        """Whether it is a box or the table round a sheet: large, with ink only along its sides."""
        if mark.size < 0.4 * max(self.dark.shape) or _middle(mark.mask, 6).any():
            return False
        inside = [m for m in self.marks if mark.holds(m) and m.size > mark.size / 25]
        if self.plain:  # a drawn box may be what is meant, but a printed one is thinner
            return any(m.pen > 1.4 * mark.pen and m.size > mark.size / 4 for m in inside)
        return any(m.size > mark.size / 4 or self.margin(mark) <= 1 for m in inside)


def _middle(pixels: Array, part: int) -> Array:
    """Without this part of it on each side."""
    height, width = pixels.shape
    return pixels[height // part : height - height // part, width // part : width - width // part]


def stroke_width(mask: Array) -> float:
    """A long stroke's area is its width times half of its outline."""
    framed = np.pad(mask, 1)
    steps = sum(np.count_nonzero(np.diff(framed, axis=axis)) for axis in (0, 1))
    return float(2 * np.count_nonzero(mask) / max(steps * np.pi / 4, 1))


def read_page(picture: Image.Image, most_pixels: int = MOST_PIXELS) -> Page:
    pixels = picture.width * picture.height
    if pixels > most_pixels:
        picture = picture.reduce(ceil(sqrt(pixels / most_pixels)))
    elif pixels < FEWEST_PIXELS:
        zoom = ceil(sqrt(FEWEST_PIXELS / pixels))
        picture = picture.resize((zoom * picture.width, zoom * picture.height))
    dark, plain = darkness(picture)
    grain = 0 if plain else float(np.quantile(dark[::3, ::3], 0.7))
    faintest = max(FAINTEST, min(7 * grain, 0.5 * dark.max(), 0.3))
    ink = erase_rules(dark, faintest)
    strongest = max(_middle(ink, 6).max(), 0.4 * ink.max())
    page = _marks(dark, plain, ink, ink > max(faintest, 0.35 * strongest))
    if not page.marks:
        return page
    # Now that the pen is known, trace each stroke at half of its own darkness, so that a blurred
    # loop stays open and a faint tail stays on.
    main = page.marks[0]
    nearby = spread(ink, ceil(main.pen))
    strokes = (ink > max(0.7 * faintest, 0.27 * main.strength)) & (ink > 0.45 * nearby)
    return _marks(dark, plain, ink, strokes, (0.3 if plain else 0.42) * main.strength)


def _marks(dark: Array, plain: bool, ink: Array, mask: Array, weakest: float = 0) -> Page:
    pieces = ndimage.label(mask, np.ones((3, 3)))[0]
    boxes, page = ndimage.find_objects(pieces), Page(dark, plain, [])
    for index in np.argsort(-np.bincount(pieces[mask])[1:], kind="stable")[:MOST_MARKS]:
        rows, columns = box = boxes[index]
        own = pieces[box] == index + 1
        tones = np.sort(ink[box][own])
        strength = float(tones[len(tones) * 9 // 10])
        if strength >= weakest:
            page.marks.append(Mark(columns.start, rows.start, own, strength))
    kept = [mark for mark in page.marks if not page.is_frame(mark)]
    return Page(dark, plain, sorted(kept, key=page.promise, reverse=True))


def drawing(page: Page) -> Mark | None:
    """The main mark with the strokes that go with it, but no specks or neighbours."""
    if not page.marks:
        return None
    whole = main = page.marks[0]
    if len(page.marks) > CROWD and page.promise(page.marks[CROWD]) > 0.2 * page.promise(main):
        # Noise, or no drawing at all: one piece of it could pass for a digit, but not the whole.
        return reduce(or_, page.marks) if page.marks[CROWD].strength > 2 * FAINTEST else None
    if not page.plain and main.size < max(6, max(page.dark.shape) / 80):
        return None
    others = page.without_specks()[1:]
    while near := [mark for mark in others if _belongs(mark, whole, main, page)]:
        whole = reduce(or_, near, whole)
        others = [mark for mark in others if mark not in near]
    return whole


def _belongs(mark: Mark, whole: Mark, main: Mark, page: Page) -> bool:
    gap = max(mark.gaps(whole)) / max(whole.size, mark.size)
    share, bold = mark.area / main.area, mark.strength > 0.6 * main.strength
    if not page.plain and mark.pen > 2 * main.pen + 1:
        return False
    if page.margin(mark) <= 1 and not page.plain:
        return gap < 0.2 and bold and mark.size < 3 * main.size
    if share > 0.15 and bold:
        return page.plain or gap < 0.6
    return gap < (0.35 if share > 0.04 else 0.12)
