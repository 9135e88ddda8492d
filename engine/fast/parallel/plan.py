"""How the work of training is cut up. It depends on the network and the batch size alone, never
on the machine, because the order of additions decides the last bits of every weight.

A batch is cut into lanes, which can run on different cores and have a gradient each. A lane goes
through the network in slices that fit a core's cache. A round is the steps that run between two
looks at the outside world, a fraction of a second.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, prod

from ...nn.blocks import leaves
from ...nn.layer import Layer, Shape
from ...nn.network import Network
from ..layers.network import all_have_twins

MOST_LANES = 32
SLICES = {64: 7_000, 32: 25_000, 16: 100_000}
"""Images in a slice, by the largest activation of one image with which they stay in the cache."""
CALL_COST = 500_000
"""Calling one layer forward and back takes about as long as this many multiplications."""
ROUND_COST = 12e9
CACHED = 300_000
"""Each lane's gradient must be written and added up, which is cheap for about this many numbers."""


@dataclass(frozen=True)
class Plan:
    lanes: int
    slice_size: int
    round_steps: int
    coupled: bool
    """Whether lanes need each other's sums in mid-pass, as batch normalisation does."""


def cut(start: int, stop: int, parts: int, multiple: int = 1) -> list[slice]:
    """start..stop in nearly equal parts, each but the last a whole `multiple` long."""
    edges = [start + (stop - start) * i // parts // multiple * multiple for i in range(parts)]
    return [slice(a, b) for a, b in pairwise([*edges, stop])]


def _leaves(network: Network) -> Iterator[tuple[Layer, Shape, Shape]]:
    return leaves(network.layers, network.shapes[0])


def _weights(layer: Layer, shape: Shape) -> int:
    return sum(prod(p.shape) for p in layer.parameters(shape).values() if p.role == "weight")


def _slides(network: Network) -> bool:
    return any(layer.window for layer, _, _ in _leaves(network))


def image_cost(network: Network) -> int:
    """Roughly the work of training on one image, counted in multiplications."""
    return sum(
        20 * prod(after) + 3 * _weights(layer, before) * (prod(after[:-1]) if layer.window else 1)
        for layer, before, after in _leaves(network)
    )


def slice_size(network: Network) -> int:
    """How many images go through the network at once."""
    largest = max(max(prod(before), prod(after)) for _, before, after in _leaves(network))
    if not _slides(network):
        return max(16, 1_000_000 // largest)  # BLAS minds the cache itself
    return next((size for size, most in SLICES.items() if largest <= most), 8)


def plan_training(network: Network, batch_size: int) -> Plan:
    coupled, twins = network.unfrozen > network.trainable, all_have_twins(network.layers)
    work, size = batch_size * image_cost(network), network.trainable
    overhead = CALL_COST * len([*_leaves(network)]) + 8 * size + 32 * max(size - CACHED, 0)
    # Winograd's tiles make each kernel nine times as large, and every lane goes through them all.
    kernels = sum(_weights(layer, shape) for layer, shape, _ in _leaves(network) if layer.window)
    overhead += 100 * max(9 * min(kernels, size) - CACHED, 0)
    # With fewer images than this in a lane, products and runs of numbers are too short.
    efficient = 100 if not _slides(network) else 32 if coupled else 16
    # Nearly every machine has a second core. More lanes must each be worth their overhead.
    lanes = 2 if twins and batch_size > 1 and work + 100 * size > overhead else 1
    while twins and 2 * lanes <= min(MOST_LANES, batch_size // 16):
        narrow = batch_size // (2 * lanes) < min(slice_size(network), efficient)
        if work < (80 if narrow else 17) * lanes * overhead:
            break
        lanes *= 2
    return Plan(
        lanes=lanes,
        slice_size=batch_size if coupled or not twins else slice_size(network),
        round_steps=max(1, min(
            ceil(ROUND_COST / (work + lanes * overhead + 100 * size)),
            8_000_000 // (batch_size * (prod(network.shapes[0]) + 4 * network.classes)),
        )),
        coupled=coupled,
    )  # fmt: skip


def training_bytes(network: Network, batch_size: int, cores: int, plain: bool = False) -> int:
    """An estimate of the memory that training needs, apart from the dataset."""
    plan = plan_training(network, batch_size)
    held = passing = 0  # numbers for each image: until the backward pass, and within one layer
    for layer, before, after in _leaves(network):
        size, stride = layer.window or (0, 1)
        windows = ceil(size**2 / stride**2 if plain else (size + 1) * (size > stride)) * prod(
            before
        )
        held += prod(after) + windows
        passing = max(passing, 8 * prod(after) + windows)
    members, part = min(cores, plan.lanes), min(ceil(batch_size / plan.lanes), plan.slice_size)
    if plain:
        members, part = 1, batch_size
    numbers = held * (batch_size if plan.coupled else members * part)
    numbers += passing * members * (part + min(slice_size(network), 256))  # with validation
    images = max(batch_size * plan.round_steps, 256)
    numbers += 6 * images * network.classes  # the logits, their targets, and scoring them
    return 4 * ((2 * plan.lanes + 7) * network.size + numbers) + images * prod(network.shapes[0])
