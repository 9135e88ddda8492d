"""Settings that suit points in a plane, and the usual changes to them."""

from collections.abc import Collection

from ..data.builtin.points import family
from ..data.dataset import TRAIN, DatasetInfo
from ..errors import GlassnetError
from ..nn.features import TERMS, Features
from ..nn.notation import LAYERS, format_layers
from .config import RunConfig
from .presets import DEFAULT_PRESET, preset

HIDDEN = {
    "blobs": "",
    "xor": "dense 8, tanh, dense 4, tanh",
    "circles": "dense 6, tanh",
    "moons": "dense 8, tanh, dense 8, tanh",
}
"""About the smallest that learn each pattern whatever the seed, so that every unit can be read."""
FOR_ANY_PATTERN = "dense 12, tanh, dense 12, tanh"
STEPS_PER_EPOCH, SMALLEST_BATCH = 20, 10
ACTIVATIONS = ("tanh", "relu", "leaky-relu", "sigmoid")
PLAIN_INPUTS = ["x", "y"]


def point_recipe(info: DatasetInfo, name: str = DEFAULT_PRESET) -> RunConfig:
    """Any preset but the default brings its layers.

    It trains for longer than the patterns need, and keeps the last epoch, so that overfitting has
    the time to happen and is not hidden.
    """
    suited = HIDDEN.get(family(info.name), FOR_ANY_PATTERN)
    return RunConfig().replace(
        preset=name,
        dataset=info.name,
        layers=suited if name == DEFAULT_PRESET else preset(name).layers,
        learning_rate=0.05,
        schedule="one-cycle",
        batch_size=max(info.sizes[TRAIN] // STEPS_PER_EPOCH, SMALLEST_BATCH),
        epochs=100,
        keep="last",
    )


def inputs_of(config: RunConfig) -> list[str]:
    """The TERMS that the first hidden layer reads."""
    first = config.hidden_layers()[:1]
    return next((layer.chosen for layer in first if type(layer) is Features), PLAIN_INPUTS)


def with_inputs(config: RunConfig, terms: Collection[str]) -> RunConfig:
    chosen = [term for term in TERMS if term in terms]
    if not chosen:
        raise GlassnetError("A network needs at least one input.")
    rest = [a for n, a in enumerate(config.hidden_layers()) if n or type(a) is not Features]
    first = [Features("+".join(chosen))] * (chosen != PLAIN_INPUTS)
    return config.replace(layers=format_layers([*first, *rest]))


def activation_of(config: RunConfig) -> str:
    """That of the first hidden layer to have one, or ""."""
    return next((a.kind for a in config.hidden_layers() if a.kind in ACTIVATIONS), "")


def with_activation(config: RunConfig, kind: str) -> RunConfig:
    layers = [LAYERS[kind]() if a.kind in ACTIVATIONS else a for a in config.hidden_layers()]
    return config.replace(layers=format_layers(layers))
