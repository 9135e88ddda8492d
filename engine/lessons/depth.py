"""What becomes of a gradient on its way back through many layers, and what helps."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..nn.batchnorm import EPSILON, BatchNorm
from ..nn.blocks import chain
from ..nn.layer import Array, Context
from ..nn.network import Network
from ..nn.notation import parse_layers
from .worked import Worked, fill

BLOCKS = {
    "sigmoid": "dense 32, sigmoid",
    "relu": "dense 32, relu",
    "sigmoid, with shortcuts": "residual(dense 32, sigmoid)",
}
WIDTH, MOST_LAYERS = 32, 12
BATCH = np.array([1.0, 2.0, 4.0, 9.0])


@dataclass(frozen=True, eq=False)
class Journey:
    gradients: list[Array]
    """At the top of a stack of like blocks, and then after going back through each."""

    @property
    def sizes(self) -> list[float]:
        return [
            float(np.linalg.norm(d) / np.linalg.norm(self.gradients[0])) for d in self.gradients
        ]

    def worked(self) -> list[Worked]:
        sizes = self.sizes
        shown = " × ".join(fill("{}", factor) for factor in np.divide(sizes[1:], sizes[:-1]))
        return [Worked("what is left", shown, sizes[-1], "One factor for each layer, as measured")]


@cache
def journey(block: str, depth: int) -> Journey:
    """For random weights, inputs and top gradient, which are the same for every kind of block."""
    layers, rng = parse_layers(BLOCKS[block]), np.random.default_rng(0)
    network = Network(layers, (WIDTH,), 2)
    x, top = rng.standard_normal((2, 64, WIDTH))
    tape = []
    for _ in range(depth):
        contexts = network.contexts(network.initial_weights("he", rng))
        x, backward = chain(layers, x, contexts[:-1])
        tape.append(backward)
    gradients = [top]
    for backward in reversed(tape):
        gradients.append(backward(gradients[-1]))
    return Journey(gradients)


def worked_shortcut(depth: int) -> list[Worked]:
    """One number of the gradient, at the last block that it goes back through."""
    dy, dx = (d[0, 0] for d in journey("sigmoid, with shortcuts", depth).gradients[-2:])
    return [Worked("dx", fill("{} + {}", dy, dx - dy), dx, "By the shortcut, then by the layer")]


def normalised(stretch: float) -> tuple[Array, Array, list[Worked]]:
    """One unit's sums for a batch of four, before and after batch normalisation."""
    x, layer = stretch * BATCH, BatchNorm()
    own = {name: np.full(p.shape, p.start) for name, p in layer.parameters((1,)).items()}
    y = layer.forward(x[:, None], Context(own, training=True))[0][:, 0]
    mean, sigma = x.mean(), np.sqrt(x.var() + EPSILON)
    lines = [
        Worked("μ", fill("({} + {} + {} + {}) / 4", *x), mean),
        Worked("σ", fill("√(({}² + {}² + {}² + {}²) / 4 + {})", *(x - mean), EPSILON), sigma),
        Worked("last y", fill("1 × ({} − {}) / {} + 0", x[-1], mean, sigma), y[-1]),
    ]
    return x, y, lines
