"""Settings that suit a table of features."""

from ..data.dataset import TRAIN, DatasetInfo
from .config import RunConfig
from .presets import DEFAULT_PRESET, preset

LARGE = 5000
"""From this many training rows, a second hidden layer pays, and the best epoch is no luck."""
STEPS_PER_EPOCH, LARGEST_BATCH = 10, 512
MOST_SCARCITY = 0.15
"""Features for each row. Penalties stronger than this gives would leave nothing of the weights."""


def table_recipe(info: DatasetInfo, name: str = DEFAULT_PRESET) -> RunConfig:
    """Any preset but the default brings its layers.

    A small table has too few validation rows to stop by. Penalties hold its network back instead:
    they grow with the features and shrink with the rows, so that it draws a straight boundary
    unless the rows insist on a curve. L1 silences the columns that say nothing.
    """
    rows, features = info.sizes[TRAIN], info.shape[0]
    large = rows >= LARGE
    suited = "dense 64, relu, dense 64, relu" if large else "dense 64, relu"
    scarcity, classes = min(features / rows, MOST_SCARCITY), len(info.classes)
    return RunConfig().replace(
        preset=name,
        dataset=info.name,
        layers=suited if name == DEFAULT_PRESET else preset(name).layers,
        learning_rate=0.01 if large else 0.02,
        schedule="cosine",
        l2=float(f"{0.5 * scarcity / classes**0.5:.2g}"),
        l1=float(f"{0.2 * scarcity / classes**2:.2g}"),
        batch_size=min(-(-rows // STEPS_PER_EPOCH), LARGEST_BATCH),
        epochs=min(max(2_000_000 // rows, 4), 50),
        keep="best" if large else "last",
    )
