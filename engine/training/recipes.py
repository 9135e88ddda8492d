"""Settings, names and descriptions that suit a dataset, whatever it holds and whatever its size."""

from ..data.builtin.points import family
from ..data.catalog import dataset_names, load_dataset
from ..data.dataset import TRAIN, DatasetInfo
from ..data.forms import holds_photos
from ..data.user_datasets import built_in
from .config import RunConfig
from .point_recipe import point_recipe
from .presets import DEFAULT_PRESET, PRESETS, PURPOSES, preset, summary
from .table_recipe import table_recipe

PHOTOS = "photos"
FEWEST_STEPS, MOST_EPOCHS = 240, 60
SMALL_SET = 8000
"""Presets are tuned for tens of thousands of images. Below this, they would take too few steps."""
ON_OTHER_DATA = {
    PHOTOS: (PURPOSES[PHOTOS], summary(PHOTOS)),
    "resnet": ("Deepest, and slow", "A residual network, from scratch. It takes much longer."),
    "handwriting": ("A good first try", "A small convolutional network that trains quickly."),
    "fashion-cnn": (
        "Deeper, for hard pictures",
        "A deeper convolutional network. It takes longer.",
    ),
}
"""The purpose and summary, on any other dataset, of the presets that are named after their own."""


def paced(config: RunConfig, info: DatasetInfo) -> RunConfig:
    """With batches small enough, and epochs enough, for a small dataset to be learnt."""
    images = info.sizes[TRAIN]
    if images >= SMALL_SET:
        return config
    batch = min(config.batch_size, 4 if images < 64 else 16 if images < 640 else 32)
    epochs = min(-(-FEWEST_STEPS * batch // images), MOST_EPOCHS)
    epochs = max(epochs, config.epochs, 20 if images < 2000 else 0)
    rate = config.learning_rate * max(batch / config.batch_size, 1 / 9) ** 0.5
    return config.replace(batch_size=batch, epochs=epochs, learning_rate=float(f"{rate:.1g}"))


def recipe(info: DatasetInfo, name: str | None = None) -> RunConfig:
    """A preset made to suit the dataset. The default one also gets layers that suit it."""
    name = name or (PHOTOS if holds_photos(info) else DEFAULT_PRESET)
    if info.points:
        return point_recipe(info, name)
    if info.is_table:
        return table_recipe(info, name)
    if name != DEFAULT_PRESET:
        return paced(preset(name, dataset=info.name), info)
    return _picture_recipe(info)


def from_scratch(info: DatasetInfo) -> RunConfig:
    """The recipe that needs no pretrained weights."""
    return recipe(info, DEFAULT_PRESET)


def usual_preset(dataset: str) -> str:
    """The one that a dataset gets when none is named."""
    own = not built_in(dataset) and dataset in dataset_names()
    return PHOTOS if own and holds_photos(load_dataset(dataset).info) else DEFAULT_PRESET


def _picture_recipe(info: DatasetInfo) -> RunConfig:
    """With layers that fit the pictures, and changes that suit their kind."""
    config = preset(dataset=info.name)
    if info.digits:
        return config
    side = min(info.shape[:2])
    if info.preparation == "handwriting":
        boldness = 1.5 if info.sizes[TRAIN] < 640 else 1
        changes = {
            "rotate": 10 * boldness,
            "scale": 0.12 * boldness,
            "elastic": 1.2 * (boldness > 1),
        }
    else:
        changes = {"rotate": 5, "scale": 0.08, "elastic": 0}
    config = config.replace(pen_styles=0, shift=min(side // 14 * 0.75, 8), **changes)
    return paced(config.replace(layers=_layers(side)), info)


def preset_for(name: str, dataset: str) -> RunConfig:
    """A preset on any dataset: as it stands for built-in pictures, and made to suit all else."""
    config = preset(name, dataset=dataset)
    if not family(dataset) and (built_in(dataset) or dataset not in dataset_names()):
        return config
    return recipe(load_dataset(dataset).info, name)


def moved_to(config: RunConfig, dataset: str) -> RunConfig:
    """The same preset on another dataset, keeping what the user has changed.

    One dataset's usual preset gives way to the other's, if that differs.
    """
    if config.preset not in PRESETS:
        return config.replace(dataset=dataset)
    if usual_preset(config.dataset) == config.preset != usual_preset(dataset):
        return preset_for(usual_preset(dataset), dataset)
    edits = config.differences(preset_for(config.preset, config.dataset))
    return preset_for(config.preset, dataset).replace(**edits | {"start_from": ""})


def default_name(config: RunConfig) -> str:
    """For a run, before its number: "lenet" on MNIST, "shapes-lenet" or "shapes" on shapes."""
    if _on_own_data(config.preset, config.dataset):
        return config.preset
    names_network = config.preset in PRESETS and config.preset not in ON_OTHER_DATA
    dataset = family(config.dataset) or config.dataset
    return f"{dataset}-{config.preset}" if names_network else dataset


def described(name: str, dataset: str) -> tuple[str, str]:
    """A preset's purpose and summary, in words that are true on this dataset."""
    if name in ON_OTHER_DATA and not _on_own_data(name, dataset.removesuffix("-sample")):
        return ON_OTHER_DATA[name]
    return f"{PURPOSES[name]} ({name})", summary(name)


def _on_own_data(name: str, dataset: str) -> bool:
    return name in PRESETS and preset(name).dataset == dataset


def _layers(side: int) -> str:
    """Convolution and pooling, until the picture is a few pixels across."""
    layers: list[str] = []
    filters = 16
    if side >= 112:  # from scratch, fine detail costs much time and teaches little
        layers, side = [f"avgpool {side // 56}"], side // (side // 56)
    while side >= 8:
        kernel = 5 if filters == 16 and side >= 20 else 3
        layers.append(f"conv {filters} kernel={kernel}, relu, maxpool 2")
        side, filters = (side - kernel + 1) // 2, min(2 * filters, 64)
    return ", ".join([*layers, "dense 128, relu"])
