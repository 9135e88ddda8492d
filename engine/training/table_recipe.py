"""Settings that suit a table of features."""

from ..data.dataset import TRAIN, DatasetInfo
from .config import RunConfig
from .presets import DEFAULT_PRESET, preset


def table_recipe(info: DatasetInfo, name: str = DEFAULT_PRESET) -> RunConfig:
    """Any preset but the default brings its layers."""
    rows = info.sizes[TRAIN]
    return RunConfig().replace(
        preset=name,
        dataset=info.name,
        layers="dense 64, relu" if name == DEFAULT_PRESET else preset(name).layers,
        learning_rate=0.02,
        schedule="cosine",
        l2=float(f"{1 / rows:.1g}"),
        epochs=40,
        batch_size=-(-rows // 10),
        keep="last",
    )
