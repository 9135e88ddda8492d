"""How the work of training is cut up. It depends on the network and the batch size alone, never
on the machine, because the order of additions decides the last bits of every weight.

A batch is cut into lanes, which can run on different cores and have a gradient each. A lane goes
through the network in slices that fit a core's cache. A round is the steps that run between two
looks at the outside world, a fraction of a second.
"""

from dataclasses import dataclass
from math import ceil, prod

from ...nn.batchnorm import BatchNorm
from ...nn.convolution import Conv
from ...nn.network import Network

MOST_LANES = 32
SLICES = {64: 7_000, 32: 25_000, 16: 100_000}
"""Images in a slice, by the largest activation of one image with which they stay in the cache."""
CALL_COST = 500_000
"""Calling one layer forward and back takes about as long as this many multiplications."""
ROUND_COST = 12e9


@dataclass(frozen=True)
class Plan:
    lanes: int
    slice_size: int
    round_steps: int
    coupled: bool
    """Whether lanes need each other's sums in mid-pass, as batch normalisation does."""


def image_cost(network: Network) -> int:
    """Roughly the work of training on one image, counted in multiplications."""
    cost = 0
    for own, shape in zip(network.parameters, network.shapes[1:], strict=True):
        cost += 20 * prod(shape)
        if "W" in own:
            cost += 3 * prod(own["W"].shape) * prod(shape[:-1])
    return cost


def slice_size(network: Network) -> int:
    """How many images go through the network at once."""
    if not any(isinstance(layer, Conv) for layer in network.layers):
        return max(16, 1_000_000 // max(map(prod, network.shapes)))  # BLAS minds the cache itself
    largest = max(map(prod, network.shapes))
    return next((size for size, most in SLICES.items() if largest <= most), 8)


def plan_training(network: Network, batch_size: int) -> Plan:
    coupled = any(isinstance(layer, BatchNorm) for layer in network.layers)
    work = batch_size * image_cost(network)
    lane_overhead = CALL_COST * len(network.layers) + 40 * network.trainable
    # Nearly every machine has a second core. More lanes must each be worth their overhead.
    lanes = 2 if batch_size > 1 and work + 100 * network.trainable > lane_overhead else 1
    while 2 * lanes <= min(MOST_LANES, batch_size // 8):
        narrow = batch_size // (2 * lanes) < min(slice_size(network), 32)  # short runs are slow
        if work < (60 if narrow else 17) * lanes * lane_overhead:
            break
        lanes *= 2
    return Plan(
        lanes=lanes,
        slice_size=batch_size if coupled else slice_size(network),
        round_steps=max(1, min(
            ceil(ROUND_COST / (work + lanes * lane_overhead + 100 * network.trainable)),
            8_000_000 // (batch_size * (prod(network.shapes[0]) + 4 * network.classes)),
        )),
        coupled=coupled,
    )  # fmt: skip


def training_bytes(network: Network, batch_size: int, cores: int) -> int:
    """An estimate of the memory that training needs, apart from the dataset."""
    plan = plan_training(network, batch_size)
    held = passing = 0  # numbers for each image: until the backward pass, and within one layer
    for layer, before, after in zip(
        network.layers, network.shapes, network.shapes[1:], strict=False
    ):
        windows = (layer.kernel + 1) * prod(before) if isinstance(layer, Conv) else 0
        held += prod(after) + windows
        passing = max(passing, 8 * prod(after) + windows)
    members, part = min(cores, plan.lanes), min(ceil(batch_size / plan.lanes), plan.slice_size)
    numbers = held * (batch_size if plan.coupled else members * part)
    numbers += passing * members * (part + min(slice_size(network), 256))  # with validation
    pixels = batch_size * plan.round_steps * prod(network.shapes[0])
    return 4 * ((2 * plan.lanes + 7) * network.size + numbers) + pixels
