"""Settings that suit points in a plane."""

from ..data.builtin.points import family
from ..data.dataset import TRAIN, DatasetInfo
from .config import RunConfig
from .presets import DEFAULT_PRESET, preset

LAYERS = {
    "blobs": "",
    "xor": "dense 6, tanh",
    "circles": "dense 6, tanh",
    "moons": "dense 8, tanh, dense 8, tanh",
}
"""About the smallest that learn each pattern whatever the seed, so that every unit can be read."""
FOR_ANY_PATTERN = "dense 12, tanh, dense 12, tanh"
STEPS_PER_EPOCH = 12


def point_recipe(info: DatasetInfo, name: str = DEFAULT_PRESET) -> RunConfig:
    """Any preset but the default brings its layers.

    Every epoch has as many steps however few the points, and the last epoch is kept, so that
    overfitting has the time to happen and is not hidden.
    """
    suited = LAYERS.get(family(info.name), FOR_ANY_PATTERN)
    return RunConfig().replace(
        preset=name,
        dataset=info.name,
        layers=suited if name == DEFAULT_PRESET else preset(name).layers,
        learning_rate=0.03,
        schedule="one-cycle",
        initialisation="glorot",
        batch_size=-(-info.sizes[TRAIN] // STEPS_PER_EPOCH),
        epochs=80,
        keep="last",
    )
