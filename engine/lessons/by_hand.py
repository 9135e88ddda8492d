"""Models whose weights are written out, for rows of numbers that need no scaling."""

import numpy as np
from numpy.typing import ArrayLike

from ..data.dataset import DatasetInfo
from ..training.config import RunConfig
from ..training.model import Model

INFO = DatasetInfo(
    name="by-hand", classes=("1", "2"), shape=(2,), sizes=(1, 0, 0), digest="",
    mean=(0.0, 0.0), deviation=(1.0, 1.0),
)  # fmt: skip


def model_with(layers: str, *arrays: ArrayLike, info: DatasetInfo = INFO) -> Model:
    """`arrays` are W and b of each dense layer in turn."""
    config = RunConfig(layers=layers)
    network = config.network(info.shape, len(info.classes))
    weights = np.zeros(network.size, np.float32)
    places = [array for own in network.unpack(weights) for array in own.values()]
    for place, array in zip(places, arrays, strict=True):
        place[...] = array
    return Model(config, info, weights)
