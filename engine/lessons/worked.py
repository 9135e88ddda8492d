"""Equations with their numbers filled in, to be checked with a calculator."""

from dataclasses import dataclass
from math import floor, log10

import numpy as np

from ..nn.layer import Array

MOST_TERMS = 4


@dataclass(frozen=True)
class Worked:
    """name = arithmetic = value. The value is the engine's own, and not made from the text."""

    name: str
    arithmetic: str
    value: float
    note: str = ""


def number(value: float, decimals: int = 4) -> str:
    """That many decimals, or as many more as it takes to show four digits."""
    value = round(float(value), 12)
    decimals = max(decimals, 3 - floor(log10(abs(value)))) if value else 1
    return f"{value + 0.0:,.{decimals}f}".rstrip("0").rstrip(".").replace("-", "−")


def fill(template: str, *values: float, decimals: int = 4) -> str:
    """Each {} becomes a number, in brackets if it is negative and has none yet."""
    first, *pieces = template.split("{}")
    for value, after in zip(values, pieces, strict=True):
        shown = number(value, decimals)
        bare = shown[0] != "−" or (first.endswith("(") and after.startswith(")"))
        first += (shown if bare else f"({shown})") + after
    return first


def products(a: Array, b: Array) -> str:
    return " + ".join(fill("{} × {}", *pair) for pair in zip(a.flat, b.flat, strict=True))


def weighted_sum(name: str, a: Array, b: Array, value: float, bias: float | None = None) -> Worked:
    """Σ a·b + bias. Of a long sum, the two largest products are shown, and the rest as one."""
    tail = "" if bias is None else fill(" + {}", bias)
    if a.size <= MOST_TERMS:
        return Worked(name, products(a, b) + tail, value)
    order = np.argsort(-abs(a * b))
    largest, rest = order[:2], order[2:]
    shown = products(a[largest], b[largest]) + fill(" + {}", float(a[rest] @ b[rest])) + tail
    note = f"The two largest products, then the other {len(rest)} added up"
    return Worked(name, shown, value, note + (", then the bias" if tail else ""))
