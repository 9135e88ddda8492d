"""What readers of a run take for granted, checked for a run that was made elsewhere."""

import re
from collections.abc import Collection

import numpy as np

from ..data.builtin import BUILT_IN, outline
from ..data.dataset import DatasetInfo
from ..errors import GlassnetError
from ..fast.parallel.plan import image_cost, training_bytes
from ..nn.layer import Array
from ..nn.network import Network
from ..system.files import FORMAT
from ..training.model import Model
from ..training.progress import Progress, State
from ..training.user_layers import changes_since
from .run import LONGEST_NAME, Record

MOST_PARAMETERS = 25_000_000
MOST_WORKING_BYTES, MOST_IMAGE_COST = 2e9, 3e10
LONGEST_SIDE, MOST_CLASSES, LONGEST_TEXT = 512, 10_000, 1000
MOST_FEATURES = 10_000
LARGE, LARGEST_VALUE = 1e15, 1e31
UNSEALED = ("queued", "running", "interrupted", "failed")
"""In these states a run has no digest, or that of an earlier pause."""


class UnsoundError(Exception):
    """The reason why a run cannot be used, as part of a sentence."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise UnsoundError(reason)


def _within(low: float, high: float, *values: float | None) -> bool:
    """False for NaN."""
    return all(value is None or low <= value <= high for value in values)


def _sound_images(info: DatasetInfo) -> bool:
    return (
        max(info.shape) <= LONGEST_SIDE
        and _within(0, 255, *info.mean)
        and _within(1, 255, *info.deviation)
        and not (info.points or info.columns)
    )


def _sound_rows(info: DatasetInfo) -> bool:
    if info.shape[0] > MOST_FEATURES or (info.points and info.shape != (2,)):
        return False
    columns = info.row_columns
    numbers = [n for c in columns if not c.categories for n in (float(c.fill), c.offset)]
    return (
        _within(-LARGEST_VALUE, LARGEST_VALUE, *info.mean, *numbers)
        and _within(1e-38, LARGEST_VALUE, *info.deviation)
        and len({column.name for column in columns}) == len(columns)
        and all(len(set(c.categories)) == len(c.categories) for c in columns)
        and max(map(len, (info.label_column, *info.feature_names))) <= LONGEST_TEXT
        and info.preparation == "none"
        and not info.digits
    )


def check_record(record: Record) -> Network:
    info, config = record.dataset, record.config
    changes = [number for pair in (*config.rate_changes, *config.cycles) for number in pair]
    require(
        1 <= record.format <= FORMAT
        and record.created.tzinfo
        and 2000 < record.created.year < 3000
        and _within(0, 1e12, *changes)
        and len(config.start_from) <= LONGEST_NAME
        and all(kind in config.user_kinds for kind, _ in record.layer_versions),
        "its settings make no sense",
    )
    require(
        1 <= info.format <= FORMAT
        and info.name == config.dataset
        and (info.name not in BUILT_IN or outline(info.name) == (info.shape, len(info.classes)))
        and re.fullmatch("[0-9a-f]{32}", info.digest)
        and len(set(info.classes)) == len(info.classes) <= MOST_CLASSES
        and max(map(len, (info.name, info.source, info.licence, *info.classes))) <= LONGEST_TEXT
        and len(info.mean) == len(info.deviation) == info.shape[-1]
        and (_sound_images(info) if info.has_images else _sound_rows(info))
        and _within(0, 1e9, *info.sizes),
        "the description of its dataset makes no sense",
    )
    try:
        network = config.network(info.shape, len(info.classes))
    except GlassnetError as error:
        if config.user_kinds:
            cause = changes_since(record.layer_versions) or str(error)
            raise UnsoundError(cause[0].lower() + cause[1:].removesuffix(".")) from None
        raise UnsoundError("its layers do not fit its inputs") from None
    require(network.size <= MOST_PARAMETERS, "its network has more than 25 million parameters")
    require(
        image_cost(network) <= MOST_IMAGE_COST
        and training_bytes(network, 16, 1) <= MOST_WORKING_BYTES,
        "its network needs too much memory or time for each example",
    )
    return network


def check_progress(at: Progress, snapshots: Collection[int]) -> None:
    require(
        _within(0, LARGE, at.step, at.images, at.train_seconds)
        and _within(1, LARGE, at.steps_per_epoch)
        and at.epoch * at.steps_per_epoch <= at.step <= (at.epoch + 1) * at.steps_per_epoch
        and _within(0, LARGE, at.images_per_second)
        and _within(0, at.epoch, at.best_epoch)
        and _within(0, 1e39, at.start_jce, at.val_jce)
        and _within(0, 1, at.val_accuracy)
        and (at.val_jce is None) == (at.val_accuracy is None)
        and _within(0.01, 100, at.temperature),
        "its figures make no sense",
    )
    if at.peak:
        epoch, accuracy, jce = at.peak
        sound = _within(0, at.epoch, epoch) and _within(0, 1, accuracy) and _within(0, 1e39, jce)
        require(sound, "its figures make no sense")
    require(at.best_step is None or at.best_step in snapshots, "its best weights are missing")


def check_state(state: State, snapshots: Collection[int]) -> None:
    check_progress(state, snapshots)
    require(state.model_step in snapshots, "its weights are missing")
    require(
        _within(0, 1, state.test_accuracy)
        and _within(0, LARGE, state.seconds_left)
        and re.fullmatch("([0-9a-f]{32})?", state.weights_digest or ""),
        "its figures make no sense",
    )


def check_curve(curve: Array) -> None:
    """Scores may be NaN, which means that there were no images to score."""

    def within(high: float, *names: str, gaps: bool = False) -> bool:
        values = np.concatenate([curve[name] for name in names])
        return bool((((values >= 0) & (values <= high)) | (gaps & np.isnan(values))).all())

    require(
        within(LARGE, "step", "epoch", "seconds", "learning_rate", "whole")
        and (np.diff(curve["step"]) >= 0).all()
        and within(1e39, "train_jce", "val_jce", gaps=True)
        and within(1.0001, "train_accuracy", "val_accuracy", gaps=True),
        "its curves make no sense",
    )


def check_predicts(record: Record, weights: Array) -> None:
    info = record.dataset
    noise = np.random.default_rng(0).integers(0, 256, (1, *info.shape), np.uint8)
    example = noise if info.has_images else np.array([info.mean], np.float32)
    with np.errstate(all="ignore"):
        logits = Model(record.config, info, weights).logits(example)
    require(np.isfinite(logits).all(), "its network's outputs are not numbers")
