"""How much work a view may do before it shows. Sizes follow the network, never the clock, so
the same run always shows the same numbers.

A view that can do with a sample takes an `affordable` one. Work that must be whole goes through
in `batches`, and reports its progress after each, which is also when a page can leave it.
"""

from collections.abc import Callable
from math import prod

import numpy as np

from ..fast.parallel.plan import image_cost
from ..nn.blocks import leaves
from ..nn.layer import Array
from ..nn.network import Network

OnProgress = Callable[[float], object]
"""Hears the share of the work that is done."""

PREDICTING, TRAINING, TRACING = 1e11, 3e10, 1e10
"""The `image_cost` that one core gets through in a second: in `Model.logits`, in a Trainer, and
forward and back through the plain layers."""
BATCH_SECONDS = 0.25
BATCH_NUMBERS, SAMPLE_PIXELS = 2_000_000, 50_000_000


def unheard(done: float) -> None:
    """For callers that show no progress."""


def affordable(
    network: Network, most: int, seconds: float = 1, speed: float = PREDICTING, fewest: int = 8
) -> int:
    """How many images, up to `most`, go through the network in about that time."""
    in_time = int(seconds * speed / image_cost(network))
    return min(most, max(fewest, min(in_time, SAMPLE_PIXELS // prod(network.shapes[0]))))


def batches(
    network: Network, rows: Array, speed: float = PREDICTING, fewest: int = 1
) -> list[Array]:
    """The rows, in pieces that each take a fraction of a second and little memory."""
    held = _numbers(network) if speed == TRACING else prod(network.shapes[0]) + network.classes
    size = affordable(network, max(fewest, BATCH_NUMBERS // held), BATCH_SECONDS, speed, fewest)
    return np.array_split(rows, max(1, -(-len(rows) // size)))


def _numbers(network: Network) -> int:
    """How many one image becomes, in all the layers."""
    inputs = (shape for _, shape, _ in leaves(network.layers, network.shapes[0]))
    return sum(map(prod, inputs)) + network.classes
