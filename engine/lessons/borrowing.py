"""How much of a borrowed network is left to learn."""

from functools import cache
from math import prod

from ..nn.mobilenet import BLOCKS, MobileNet
from ..nn.network import Network
from .worked import Worked, fill

MOST_BLOCKS = len(BLOCKS)
CLASSES = 3


@cache
def borrowed(learning: int) -> tuple[int, int, list[Worked]]:
    """How many numbers are frozen, and how many learn, when that many blocks go on learning."""
    network = Network([MobileNet(learning)], (224, 224, 3), CLASSES)
    (features,), learned = network.shapes[-2], network.trainable
    last = sum(prod(parameter.shape) for parameter in network.parameters[-1].values())
    lines = [
        Worked("new last layer", fill("{} × {} + {}", features, CLASSES, CLASSES), last),
        Worked("share that learns", fill("{} / {}", learned, network.size), learned / network.size),
    ]
    return network.size - learned, learned, lines
