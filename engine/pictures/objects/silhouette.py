"""Finds the object in a small picture, on the assumption that the border is mostly background."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, ndimage

from ...nn.layer import Array

FAINTEST = 5
"""The smallest difference from the backdrop, in grey levels, that is more than JPEG's ripples."""
OPPONENTS = np.array([[0.3, 0.59, 0.11], [1.8, -1.8, 0], [1, 1, -2]])
"""RGB to lightness, red–green and yellow–blue. Hue counts extra, since shadows leave it alone."""
GAP = 3
"""Half the widest gap in a drawn outline that is closed, in pixels."""
STIFFNESS = 40
ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Silhouette:
    colours: Array
    """The picture, (height, width, 3) in 0..255."""
    backdrop: Array
    """What it would be without the object."""
    even: bool
    """Whether the background is a studio's or a canvas, rather than a floor, a bed or a wall."""
    mask: Array
    """True on the object; all False for a blank picture."""
    hollow: Array
    """The part of the mask that lies inside a drawn outline, and has no ink of its own."""

    @property
    def box(self) -> tuple[slice, slice]:
        rows, columns = ndimage.find_objects(self.mask.astype(int))[0]
        return rows, columns


def find_silhouette(colours: Array) -> Silhouette:
    backdrop, even = _fit_backdrop(colours)
    if even:
        mask, hollow = _on_even_backdrop(abs(colours - backdrop).max(axis=-1))
    else:
        mask, hollow = _on_rough_backdrop(colours, backdrop), np.zeros(colours.shape[:2], bool)
    return Silhouette(colours, backdrop, even, mask, hollow)


def border(shape: tuple[int, ...]) -> Array:
    """True on a thin frame round the picture."""
    frame, width = np.ones(shape[:2], bool), max(1, round(0.03 * max(shape[:2])))
    frame[width:-width, width:-width] = False
    return frame


def _fit_backdrop(colours: Array) -> tuple[Array, bool]:
    """One colour or a gentle gradient that follows the border, and whether it does so closely."""
    frame = border(colours.shape)
    seen = colours[frame]
    usual = np.median(seen, axis=0)
    if np.mean(abs(seen - usual).max(axis=1) <= 1) > 0.5:
        return np.broadcast_to(usual, colours.shape), True
    y, x = _coordinates(frame)
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    trust = np.ones((len(seen), 1))
    for _ in range(5):  # least squares, caring ever less for where the object meets the border
        fit = np.linalg.lstsq(terms[frame] * trust, seen * trust)[0]
        error = abs(terms[frame] @ fit - seen).max(axis=1, keepdims=True)
        trust = 1 / (1 + (error / (2 * np.median(error) + 1)) ** 2)
    return terms @ fit, bool(np.percentile(error, 85) < 2.5)


def _on_even_backdrop(contrast: Array) -> tuple[Array, Array]:
    """The mask of all that differs from the backdrop, without specks, and its hollow part."""
    visible = contrast > max(FAINTEST, 6 * np.median(contrast[border(contrast.shape)]))
    if not visible.any():
        return visible, visible
    strong = np.percentile(contrast[visible], 90)
    mask = _main_parts(visible & (contrast > 0.12 * strong), 0.15)
    # A drawing stands for a solid thing, even where its strokes do not quite meet.
    ink = visible & (contrast > 0.7 * strong)
    thick = ndimage.binary_dilation(visible, iterations=GAP)
    enclosed = ndimage.binary_dilation(ndimage.binary_fill_holes(thick) & ~thick, iterations=GAP)
    inside = _main_parts(ndimage.binary_fill_holes(visible | enclosed), 0.15)
    core = ndimage.binary_erosion(inside, iterations=2)
    if np.sum(core & (contrast <= FAINTEST)) > 0.5 * core.sum():
        return mask | inside, inside & ~ink
    # Pale patches belong to the object, but the backdrop seen through a handle does not.
    pale = ndimage.binary_fill_holes(mask | ndimage.binary_closing(mask)) & (contrast > 2)
    return mask | pale, np.zeros_like(mask)


def _on_rough_backdrop(colours: Array, backdrop: Array) -> Array:
    """The mask of an object on a floor, a bed or a wall.

    The first guess is whatever is near the middle and unlike the border. Each round then asks
    whether a pixel's colour is commoner inside or outside, and lets pixels with no edge between
    them agree.
    """
    features = 150 * np.log(colours + 40) @ OPPONENTS.T  # shade is then a shift in lightness
    agree, log_share = _smoother(features), _histogram(features)
    frame = border(colours.shape)
    y, x = _coordinates(frame)
    radius = (x**4 + y**4) ** 0.25
    residue = abs((colours - backdrop) @ OPPONENTS.T)
    surprise = (residue / (np.median(residue[frame], axis=0) + 1)).max(axis=-1)
    ordinary = 1 / (1 + (surprise / 4) ** 4)  # near 1 where the backdrop explains the colour
    hunch = 0.6 * (1 - (radius / 0.7) ** 2) - ordinary - 3 * frame
    unusual = (1 - ordinary) / (1 + 1000 * np.exp(log_share(frame)))
    inside, outside = unusual * (np.exp(-((radius / 0.55) ** 4)) + 0.02), frame
    for _ in range(ROUNDS):
        evidence = (log_share(inside) - log_share(outside)).clip(-3, 3)
        inside = _main_parts(agree(evidence + hunch) > 0)
        outside = ~ndimage.binary_dilation(inside)
    mask = _main_parts(ndimage.binary_opening(ndimage.binary_fill_holes(inside)))
    if ordinary[mask].sum() < 0.7 * mask.sum():
        return mask
    # Nothing stands out. A bare floor is blank, but a busy picture is kept whole.
    return np.full_like(mask, np.median(residue[..., 0]) > 2 * FAINTEST)


def _coordinates(picture: Array) -> tuple[Array, ...]:
    return np.meshgrid(*(np.linspace(-1, 1, size) for size in picture.shape), indexing="ij")


def _main_parts(mask: Array, share: float = 1) -> Array:
    """The connected parts that have at least this share of the largest one's area."""
    parts = ndimage.label(mask, np.ones((3, 3)))[0]
    areas = np.bincount(parts[mask], minlength=1)
    return np.asarray(mask & (areas >= share * areas.max())[parts])


def _histogram(features: Array) -> Callable[[Array], Array]:
    """A function from a region to the log of how common each pixel's colour is in that region."""
    step = np.maximum(7, np.ptp(features, axis=(0, 1)) / 27)
    cells = ((features - features.min(axis=(0, 1))) / step).astype(int)
    sizes = cells.max(axis=(0, 1)) + 1
    cell = np.ravel_multi_index(tuple(cells.transpose(2, 0, 1)), sizes)

    def log_share(region: Array) -> Array:
        counts = np.bincount(cell.ravel(), region.ravel(), sizes.prod()).reshape(sizes)
        shares = ndimage.gaussian_filter(counts / max(region.sum(), 1e-9), 0.8).ravel()
        return np.asarray(np.log(shares[cell] + 2e-5))

    return log_share


def _smoother(features: Array) -> Callable[[Array], Array]:
    """A function from u to the s that minimises Σ (sᵢ − uᵢ)² + Σ wᵢⱼ·(sᵢ − sⱼ)².

    The tie w between neighbours is weak across an edge. The equations for s form a banded matrix.
    """
    height, width = features.shape[:2]
    jumps = np.stack([
        (np.diff(features, axis=axis, append=np.inf) ** 2).sum(axis=-1).ravel() for axis in (0, 1)
    ])  # fmt: skip
    down, right = STIFFNESS / (1 + jumps / (2 * np.median(jumps[np.isfinite(jumps)]) + 2)) ** 2
    bands = np.zeros((width + 1, height * width), order="F")
    bands[0] = 1 + right + np.roll(right, 1) + down + np.roll(down, width)
    bands[1], bands[width] = -right, -down
    factor = linalg.cholesky_banded(bands, lower=True), True
    return lambda u: linalg.cho_solve_banded(factor, u.ravel(), check_finite=False).reshape(u.shape)
