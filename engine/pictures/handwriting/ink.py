"""Finding the marks that a pen made, and which of them belong together."""

from dataclasses import dataclass, replace
from functools import reduce
from math import ceil, hypot, sqrt
from operator import or_

import numpy as np
from PIL import Image
from scipy import ndimage

from ...nn.layer import Array
from .marks import Mark
from .paper import darkness, spread
from .ruling import erase_rules, without_grid

FEWEST_PIXELS, MOST_PIXELS = 8_000, 270_000
"""Pictures are searched at a size between these."""
FAINTEST = 0.05
MOST_MARKS, CROWD = 300, 25


@dataclass(frozen=True, eq=False)
class Page:
    dark: Array
    """The picture with its lighting evened out: 0 is paper."""
    plain: bool
    """Whether it is a drawing or a clean scan, where nearly every mark is meant."""
    marks: list[Mark]
    """The one most likely to be writing comes first."""
    pad: bool = False
    """Whether it comes from the drawing pad, where every mark is meant."""

    def margin(self, mark: Mark) -> int:
        """The distance to the nearest edge."""
        left, top, right, bottom = mark.box
        return min(left, top, self.dark.shape[1] - right, len(self.dark) - bottom)

    def hugs_edge(self, mark: Mark) -> bool:
        """Whether it is a sliver along an edge: part of a frame, or of a neighbour."""
        (left, top, right, bottom), (height, width) = mark.box, self.dark.shape
        depth = min(right, bottom, width - left, height - top)
        return self.margin(mark) <= 1 and depth < 0.1 * min(height, width)

    def off_centre(self, mark: Mark) -> float:
        """0 in the middle, 1 halfway along an edge."""
        (left, top, right, bottom), (height, width) = mark.box, self.dark.shape
        return hypot((left + right) / width - 1, (top + bottom) / height - 1)

    def promise(self, mark: Mark) -> float:
        """Writing tends to be dark, long, central, and clear of the edges."""
        edge = 0.03 if self.hugs_edge(mark) else 0.4 if self.margin(mark) <= 1 else 1
        size = sqrt(min(mark.area, 3 * mark.height**2)) * min(1, mark.area / mark.pen**2 / 8)
        return mark.strength**2 * size * edge / (1 + 2 * self.off_centre(mark) ** 2)

    def without_specks(self) -> list[Mark]:
        if self.pad:
            return self.marks
        main, *others = self.marks
        least = min(0.3 * main.pen**2, 0.02 * main.area)
        return [main, *(mark for mark in others if mark.area > least and not self.hugs_edge(mark))]

    def as_cell(self) -> "Page":
        """For one character, which may stand in a cell of a grid."""
        return self if self.pad else replace(self, marks=without_grid(self.marks, self.dark.shape))

    def is_shadow(self, mark: Mark) -> bool:
        """Whether it is too broad, short and pale for a stroke."""
        longest = 13 if self.margin(mark) <= 1 else 7
        broad = not self.plain and mark.size > 20 and mark.pen > 20
        return broad and mark.strength < 0.56 and mark.area < longest * mark.pen**2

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


def read_pad(picture: Image.Image) -> Page:
    """Black on white, with no paper, rules or dust to tell from the ink."""
    dark = 1 - np.asarray(picture.convert("L"), np.float32) / 255
    marks = _pieces(dark, dark > max(FAINTEST, 0.42 * dark.max()))
    return Page(dark, True, marks, pad=True)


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
    # loop stays open and a faint tail stays on. Bold print clogs sooner, so is traced darker.
    main = page.marks[0]
    nearby = np.minimum(spread(ink, ceil(main.pen)), main.strength)
    floor = np.clip(0.7 * faintest, 0.17 * main.strength, 0.33 * main.strength)
    share = np.clip(0.42 + 4 * (main.pen / main.size - 0.12), 0.42, 0.7)
    strokes = ink > np.maximum(floor, share * nearby)
    return _marks(dark, plain, ink, strokes, 0.3 * main.strength)


def _marks(dark: Array, plain: bool, ink: Array, mask: Array, weakest: float = 0) -> Page:
    page = Page(dark, plain, [mark for mark in _pieces(ink, mask) if mark.strength >= weakest])
    kept = [mark for mark in page.marks if not (page.is_frame(mark) or page.is_shadow(mark))]
    return Page(dark, plain, sorted(kept, key=page.promise, reverse=True))


def _pieces(ink: Array, mask: Array) -> list[Mark]:
    """The connected parts of the mask, largest first."""
    pieces = ndimage.label(mask, np.ones((3, 3)))[0]
    boxes, marks = ndimage.find_objects(pieces), []
    for index in np.argsort(-np.bincount(pieces[mask])[1:], kind="stable")[:MOST_MARKS]:
        rows, columns = box = boxes[index]
        own = pieces[box] == index + 1
        tones = np.sort(ink[box][own])
        marks.append(Mark(columns.start, rows.start, own, float(tones[len(tones) * 9 // 10])))
    return marks


def drawing(page: Page) -> Mark | None:
    """The main mark with the strokes that go with it, but no specks or neighbours."""
    if not page.marks:
        return None
    if page.pad:
        return reduce(or_, page.marks)
    whole = main = page.marks[0]
    if len(page.marks) > CROWD and page.promise(page.marks[CROWD]) > 0.2 * page.promise(main):
        # Noise, or no drawing at all: one piece of it could pass for a digit, but not the whole.
        return reduce(or_, page.marks) if page.marks[CROWD].strength > 2 * FAINTEST else None
    slight = main.size < max(8, max(page.dark.shape) / 80) or main.strength < 1.5 * FAINTEST
    edge = page.margin(main) <= 1 and page.off_centre(main) > 0.6 and main.area < 14 * main.pen**2
    if not page.plain and (slight or edge or page.hugs_edge(main)):
        return None
    others = page.without_specks()[1:]
    while near := [mark for mark in others if _belongs(mark, whole, main, page)]:
        whole = reduce(or_, near, whole)
        others = [mark for mark in others if mark not in near]
    return whole


def leaves_out(page: Page, whole: Mark) -> bool:
    """Whether there is clear writing near the drawing that did not become part of it."""
    return any(
        0 < max(mark.gaps(whole)) < 1.5 * whole.size
        and page.margin(mark) > 1
        and mark.strength > 0.7 * whole.strength
        and mark.size > 0.4 * whole.size
        for mark in page.marks
    )


def _belongs(mark: Mark, whole: Mark, main: Mark, page: Page) -> bool:
    """The more it looks like a stroke of the same pen, the further away it may be."""
    gap = max(mark.gaps(whole)) / max(whole.size, mark.size)
    share, tone = mark.area / main.area, mark.strength / main.strength
    if page.plain:
        if tone > 0.6 and mark.pen > 0.5 * main.pen:
            return gap < 0.35 or share > (0.08 if mark.size > 2.5 * mark.pen else 0.3)
    elif mark.pen > 2 * main.pen + 1:
        return False
    elif page.margin(mark) <= 1:
        return gap < 0.2 and tone > 0.6 and mark.size < 3 * main.size
    elif tone < 0.45:
        return gap < 0.05 and mark.size < 0.5 * whole.size
    return gap < (0.6 if share > 0.15 and tone > 0.6 else 0.35 if share > 0.04 else 0.12)
