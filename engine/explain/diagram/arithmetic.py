"""The sums of dense and convolutional layers, taken apart into their terms.

For every unit or pixel: Σ terms + rest + bias = what the layer put out.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...nn.layer import Array, Layer
from .layout import DrawnStage
from .packing import Payload, pack, spacing

EACH_WAY = 3
"""How many of the terms for, and of those against, are named."""


def largest_terms(terms: Array) -> Payload:
    """Of (sources, units): each unit's largest and most negative terms, and the rest's sum."""
    by_unit = np.ascontiguousarray(terms.T)
    named = np.broadcast_to(np.arange(len(terms)), by_unit.shape)
    if len(terms) > 2 * EACH_WAY:
        order = np.argpartition(by_unit, (EACH_WAY, -EACH_WAY))
        named = np.hstack([order[:, :EACH_WAY], order[:, -EACH_WAY:]])
    values = np.take_along_axis(by_unit, named, axis=1)
    rest = by_unit.sum(axis=1, dtype=np.float64) - values.sum(axis=1, dtype=np.float64)
    return {"sources": named.tolist(), "terms": pack(values), "rest": pack(rest)}


def dense_terms(x: Array, own: dict[str, Array], source: DrawnStage, column: DrawnStage) -> Payload:
    """A term is an input times its weight; for a feature map, the sum of that over its pixels."""
    units = list(column.units)
    W = own["W"][:, units]
    terms = x.reshape(-1, 1) * W
    by_unit = terms.reshape(-1, source.stage.count, len(units)).sum(axis=0)
    by_map = len(source.stage.shape) == 3 and source.stage.kind != "input"
    named = largest_terms(by_unit if by_map else terms)
    if not by_map:
        sources = np.array(named["sources"])
        named["inputs"] = pack(x.ravel()[sources])
        named["weights"] = pack(np.take_along_axis(W.T, sources, axis=1))
    return named | {"bias": pack(own["b"][units]), "lines": pack(by_unit[list(source.units)])}


def conv_terms(
    x: Array, z: Array, layer: Layer, own: dict[str, Array], source: DrawnStage, column: DrawnStage
) -> Payload:
    """A term is one channel's window times its kernel.

    Each pixel names all of a picture's colours, or else the strongest of the maps on show. A line
    is the term at the highest pixel of the map that it leads to.
    """
    assert layer.window
    (size, stride), units, shown = layer.window, list(column.units), list(source.units)
    padded = np.pad(x, [*map(layer.margins, x.shape[:2]), (0, 0)])
    step = spacing(z.shape)
    windows = sliding_window_view(padded, (size, size), axis=(0, 1))
    windows = windows[:: stride * step, :: stride * step]
    rows, columns, channels = windows.shape[:3]
    patches = windows.transpose(2, 3, 4, 0, 1).reshape(channels, size * size, -1)
    kernels = own["W"][..., units].transpose(2, 3, 0, 1).reshape(channels, len(units), -1)
    every = kernels @ patches  # (channels, units, pixels)
    terms = candidates = every[shown]
    named: Payload = {}
    if channels > 3:
        strongest = abs(candidates).argmax(axis=0)[None]
        terms = np.take_along_axis(candidates, strongest, axis=0)
        named["strongest"] = pack(strongest.reshape(-1, rows, columns))
        named["rest"] = pack((every.sum(axis=0) - terms[0]).reshape(-1, rows, columns))
    peaks = z[::step, ::step, units].reshape(-1, len(units)).argmax(axis=0)
    return named | {
        "terms": pack(terms.reshape(len(terms), -1, rows, columns)),
        "bias": pack(own["b"][units]),
        "lines": pack(candidates[:, range(len(units)), peaks]),
    }


def returned_lines(dz: Array, W: Array, source: DrawnStage, column: DrawnStage) -> Payload:
    """The gradient that each unit passes back to each source, summed over a map and its padding."""
    units = list(column.units)
    links = W[..., units].reshape(-1, source.stage.count, len(units))[:, list(source.units)]
    return pack(links.sum(axis=0) * dz.reshape(-1, dz.shape[-1])[:, units].sum(axis=0))
