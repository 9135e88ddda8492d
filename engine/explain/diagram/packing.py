"""Arrays on their way to the browser, where web/diagram/arrays.js unpacks them."""

import base64
from math import ceil
from typing import Any

import numpy as np

from ...nn.layer import Array, Shape

Payload = dict[str, Any]
LONGEST_SIDE = 32
"""Of a larger map, every second or third pixel is shown, so that each is still a real number."""
LEVELS = 32_767


def pack(values: Array) -> Payload:
    """As 16-bit shares of the largest, which keeps four digits of it however large or small."""
    finite = np.where(np.isfinite(values), values, 0).astype(np.float64)
    limit = float(abs(finite).max(initial=0))
    levels = np.rint(finite / (limit or 1) * LEVELS).astype("<i2")
    return {"shape": finite.shape, "limit": limit, "data": encode(levels)}


def encode(values: Array) -> str:
    return base64.b64encode(values.tobytes()).decode()


def number(value: Any) -> float | None:
    """For JSON, which has no NaN."""
    return float(f"{value:.6g}") if np.isfinite(value) else None


def spacing(shape: Shape, longest: int = LONGEST_SIDE) -> int:
    return ceil(max(shape[:2]) / longest) if len(shape) == 3 else 1


def pack_units(values: Array, units: Any, longest: int = LONGEST_SIDE) -> Payload:
    """Some units of one example: (units, height, width) for maps, else (units,)."""
    step = spacing(values.shape, longest)
    if values.ndim != 3:
        return pack(values.ravel()[units])
    return pack(values[::step, ::step, units].transpose(2, 0, 1)) | {"step": step}
