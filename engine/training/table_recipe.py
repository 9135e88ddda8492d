"""Settings that suit a table of features."""

from ..data.dataset import TRAIN, DatasetInfo
from .config import RunConfig
from .presets import DEFAULT_PRESET, preset

LARGE = 5000
"""From this many training rows, a second hidden layer pays, and the best epoch is no luck."""
STEPS_PER_EPOCH, LARGEST_BATCH = 10, 512
STRONGEST = 0.03


def table_recipe(info: DatasetInfo, name: str = DEFAULT_PRESET) -> RunConfig:
    """Any preset but the default brings its layers.

    A small table has too few validation rows to stop by. Penalties hold its network back instead:
    they grow with the features and shrink with the rows, so that it draws a straight boundary
    unless the rows insist on a curve. L1 silences the columns that say nothing.
    """
    rows, features = info.sizes[TRAIN], info.shape[0]
    large = rows >= LARGE
    suited = "dense 64, relu, dense 64, relu" if large else "dense 64, relu"
    penalty = min(features / (3 * rows * len(info.classes)), STRONGEST / (len(info.classes) - 1))
    return RunConfig().replace(
        preset=name,
        dataset=info.name,
        layers=suited if name == DEFAULT_PRESET else preset(name).layers,
        learning_rate=0.01 if large else 0.02,
        schedule="cosine",
        l2=float(f"{penalty:.1g}"),
        l1=float(f"{0.6 * penalty:.1g}"),
        batch_size=min(-(-rows // STEPS_PER_EPOCH), LARGEST_BATCH),
        epochs=min(max(2_000_000 // rows, 4), 50),
        keep="best" if large else "last",
    )
