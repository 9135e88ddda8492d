"""The part of the diagram that one image decides: activations, or gradients."""

from dataclasses import dataclass
from math import isqrt
from typing import Self

import numpy as np

from ...nn.layer import Array
from ...nn.loss import log_softmax
from ...system.machine import one_blas_thread
from ...training.model import Model
from .arithmetic import conv_terms, dense_terms, largest_terms, returned_lines
from .inlining import inlined
from .layout import DrawnStage, Layout
from .packing import LONGEST_SIDE, Payload, encode, number, pack, pack_units, spacing
from .stages import Stage, fork_of

LONGEST_IMAGE_SIDE = 256
MOST_OPENED = 65_536
"""How many numbers an opened layer sends."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One image's way through an inlined network. Layer i turns values[i] into values[i + 1]."""

    model: Model
    image: Array
    label: int | None
    values: list[Array]
    gradients: list[Array]
    """∂JCE/∂values, or nothing if the image only went forward."""

    @classmethod
    def of(
        cls,
        model: Model,
        image: Array,
        label: int | None = None,
        *,
        backward: bool = False,
        off: tuple[Stage, int] | None = None,
    ) -> Self:
        """`off` is a unit that passes on nothing. Going backward needs the image's label."""
        network, image = inlined(model.network), image.reshape(model.info.shape)
        values, tape, gradients = [model.scaling(image[None])], [], []
        gate = off[0].without(off[1]) if off else None
        with one_blas_thread, np.errstate(all="ignore"):
            for y, step_back in network.steps(model.weights, values[0], gate=gate):
                values.append(y)
                if backward:
                    tape.append(step_back)
            if backward:
                assert label is not None
                dZ = np.exp(log_softmax(values[-1]))
                dZ[0, label] = -np.delete(dZ[0], label).sum()  # A − 1, even where A rounds to 1
                gradients = network.gradients(tape, dZ, gate)
        return cls(model, image, label, [v[0] for v in values], [d[0] for d in gradients])


def frame(layout: Layout, reading: Reading) -> Payload:
    """Going backward, probabilities are those that training sees, without calibration."""
    model, label = reading.model, reading.label
    temperature = 1.0 if reading.gradients else model.temperature
    shown = reading.gradients or reading.values
    with one_blas_thread, np.errstate(all="ignore"):
        columns = [_column(layout, place, reading) for place in range(len(layout.columns))]
        log_shares = log_softmax(reading.values[-1][None].astype(np.float64) / temperature)[0]
        sizes = [np.linalg.norm(shown[s.summed].astype(np.float64)) for s in layout.stages]
    classes, best = layout.columns[-1].units, int(log_shares.argmax())
    described = {
        "backward": bool(reading.gradients),
        "columns": columns,
        "sizes": [number(size) for size in sizes],
        "overflowed": not np.isfinite(sizes).all(),
        "shares": [number(share) for share in np.exp(log_shares[list(classes)])],
        "best": best,
        "label": label,
        "jce": None if label is None else number(-log_shares[label]),
        "temperature": temperature,
    }
    if reading.image.ndim == 3:
        step = spacing(reading.image.shape, LONGEST_IMAGE_SIDE)
        pixels = reading.image[::step, ::step].astype(np.uint8)
        described["image"] = {"shape": pixels.shape, "data": encode(pixels)}
    elif model.info.points:
        described["point"] = reading.image.tolist()
    if layout.opened is not None:
        described["opened"] = _all_units(layout, layout.opened, shown)
    return described


def _column(layout: Layout, place: int, reading: Reading) -> Payload:
    column, source = layout.columns[place], layout.columns[place - 1]
    stage, units = column.stage, list(column.units)
    shown = reading.gradients or reading.values
    described = {"active": pack_units(shown[stage.active], units)}
    if stage.stop > stage.active:
        described["out"] = pack_units(shown[stage.stop].reshape(stage.shape), units)
    if stage.summed < stage.active:
        described["summed"] = pack_units(shown[stage.summed], units)
    arrays = layout.network.unpack(reading.model.weights)
    own, x, z = arrays[stage.start], reading.values[stage.start], shown[stage.summed]
    if reading.gradients:
        if stage.kind in ("conv", "dense"):
            described["lines"] = returned_lines(z, own["W"], source, column)
        return described | _returned_terms(layout, column, arrays, shown)
    if stage.kind == "dense":
        return described | dense_terms(x, own, source, column)
    if stage.kind == "conv":
        return described | conv_terms(x, z, layout.network.layers[stage.start], own, source, column)
    if stage.kind == "depthwise":
        b = own["b"]
        parts = {"read": pack_units(x, units), "terms": pack_units(z - b, units)}
        return described | parts | {"bias": pack(b[units])}
    if stage.kind == "excite":
        gates = (z * x).sum(axis=(0, 1)) / (x * x).sum(axis=(0, 1))
        return described | {"read": pack_units(x, units), "gates": pack(gates[units])}
    if (fork := fork_of(layout.network, stage)) is not None:
        x = reading.values[fork]
        return described | {"skipped": pack_units(x, units), "added": pack_units(z - x, units)}
    return described


def _returned_terms(
    layout: Layout, column: DrawnStage, arrays: list[dict[str, Array]], gradients: list[Array]
) -> Payload:
    """dx = dZ·Wᵀ, term by term, for units that a dense layer reads."""
    readers = layout.stages[column.number + 1 :]
    if not readers or readers[0].kind != "dense" or len(column.stage.shape) != 1:
        return {}
    W = arrays[readers[0].start]["W"][list(column.units)]
    return largest_terms((W * gradients[readers[0].summed]).T) | {"readers": readers[0].count}


def _all_units(layout: Layout, opened: int, shown: list[Array]) -> Payload:
    stage = layout.stages[opened]
    count = min(stage.count, MOST_OPENED)
    longest = min(LONGEST_SIDE, isqrt(MOST_OPENED // count))
    return {"stage": opened, "values": pack_units(shown[stage.active], slice(count), longest)}
