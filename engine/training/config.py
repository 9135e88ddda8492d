"""RunConfig: every setting of a run, frozen and checked once.

A field's title, description and limits are also those of its control in the sidebar.
"""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    NonNegativeInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from ..data.augment import Augmentation
from ..errors import GlassnetError
from ..nn.initialisation import INITIALISATIONS
from ..nn.layer import Array, Layer, Shape
from ..nn.network import LayerError, Network
from ..nn.notation import LAYERS, format_layers, kinds_named, parse_layers
from ..nn.optimizers import OPTIMIZERS
from ..nn.schedules import SCHEDULES
from .user_layers import layer_kinds

MOST_LAYERS = 100
Rate = Annotated[float, Field(gt=0, le=1000)]
Epochs = Annotated[int, Field(ge=1, le=100_000)]


def _one_of(table: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name.lower() not in table:
            raise ValueError(f"should be one of {', '.join(table)}")
        return name.lower()

    return AfterValidator(check)


def _parsed(text: str) -> tuple[Layer, ...]:
    ours = LAYERS.keys() >= kinds_named(text)
    return parse_layers(text, LAYERS if ours else layer_kinds())


def _setting(default: Any, title: str, description: str, **limits: Any) -> Any:
    return Field(default, title=title, description=description, **limits)


class RunConfig(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    preset: str = _setting(
        "", "Preset", "What the run is for. It fills in every setting, and each can be changed."
    )
    dataset: str = _setting("mnist", "Dataset", "The examples to learn from.")
    layers: str = _setting("", "Layers", "The hidden layers; a dense output layer follows them.")
    learning_rate: Rate = _setting(
        0.001, "Learning rate",
        "The size α of a step, at the schedule's peak. Too small crawls; too large blows up.",
    )  # fmt: skip
    batch_size: int = _setting(
        128,
        "Batch size",
        "How many examples each step learns from, or all if there are fewer.",
        ge=1,
        le=1_000_000,
    )
    epochs: Epochs = _setting(10, "Epochs", "How many times to go through the training set.")
    l2: float = _setting(
        0.0, "L2 regularisation", "Adds λ·ΣW² to the loss, which keeps weights small.", ge=0, le=100
    )
    l1: float = _setting(
        0.0, "L1 regularisation", "Adds λ·Σ|W| to the loss, which takes weights to 0.", ge=0, le=100
    )
    optimizer: Annotated[str, _one_of(OPTIMIZERS)] = _setting(
        "adam", "Optimizer", "How a gradient becomes a step. sgd is plain gradient descent."
    )
    schedule: Annotated[str, _one_of(SCHEDULES)] = _setting(
        "constant", "Schedule", "How the learning rate changes during the run."
    )
    beta1: float = _setting(
        0.9, "Momentum β1", "How much of its direction a step keeps.", ge=0, le=0.999
    )
    beta2: float = _setting(
        0.999, "Averaging β2", "How slowly the size of gradients is forgotten.", ge=0, le=0.9999
    )
    weight_decay: float = _setting(
        0.0, "Weight decay", "adamw shrinks weights by α times this at every step.", ge=0, le=10
    )
    label_smoothing: float = _setting(
        0.0, "Label smoothing", "The share of each label spread over all classes.", ge=0, le=0.9
    )
    initialisation: Annotated[str, _one_of(INITIALISATIONS)] = _setting(
        "he", "Initialisation", "he suits ReLU, glorot suits sigmoid and tanh; normal is N(0, 1)."
    )
    inputs: Literal["unit", "z-score"] = _setting(
        "unit", "Inputs", "unit scales pixels to 0..1; z-score to mean 0 and deviation 1."
    )
    patience: int = _setting(
        0, "Early stopping",
        "Stop after this many epochs without a new best on validation. 0 is off.",
        ge=0, le=100_000,
    )  # fmt: skip
    train_images: int = _setting(
        0, "Training images",
        "Use only this many, to see overfitting. 0 uses all. Setting it turns generated pen digits "
        "off.",
        ge=0, le=10**9,
    )  # fmt: skip
    seed: int = _setting(
        0, "Seed", "The same settings and seed give the same weights.", ge=0, le=2**32 - 1
    )
    shift: float = _setting(0.0, "Shift", "Moves pictures by up to this many pixels.", ge=0, le=8)
    rotate: float = _setting(
        0.0, "Rotate", "Turns and slants pictures by up to this many degrees.", ge=0, le=180
    )
    scale: float = _setting(0.0, "Scale", "Stretches pictures by up to this share.", ge=0, le=0.5)
    elastic: float = _setting(
        0.0, "Elastic", "Bends pictures smoothly, by about this many pixels.", ge=0, le=3
    )
    flip: bool = _setting(False, "Flip", "Mirrors half of the pictures. For objects, not writing.")
    erase: float = _setting(
        0.0, "Erase", "Hides a patch of half the pictures, up to this share wide.", ge=0, le=0.8
    )
    pen_styles: int = _setting(
        0, "Generated pen digits",
        "Adds this many computer-drawn pictures to MNIST's training images: styles that it lacks "
        "(crossed 7s, flagged 1s) and scribbles that are no digit. Other datasets ignore it.",
        ge=0, le=200_000,
    )  # fmt: skip
    start_from: str = _setting(
        "", "Start from", "A trained run whose hidden layers this one starts with."
    )
    keep: Literal["best", "last"] = _setting(
        "best", "Keep",
        "Predict with the epoch that was best on validation, or with the last. With under 50 "
        "validation examples the best would be luck, so the last is kept.",
    )  # fmt: skip
    rate_changes: tuple[tuple[NonNegativeInt, Rate], ...] = ()
    """(step, learning rate) for each change made in mid-run."""
    cycles: tuple[tuple[NonNegativeInt, Epochs], ...] = ()
    """(epochs done, epochs added) for each extension. Each runs through the schedule afresh."""

    @field_validator("layers")
    @classmethod
    def _tidy(cls, text: str, info: ValidationInfo) -> str:
        if text.count(",") + text.count("(") >= MOST_LAYERS:
            raise ValueError(f"there can be at most {MOST_LAYERS}")
        if (info.mode == "json" or text == info.context) and kinds_named(text) - LAYERS.keys():
            return text  # a stored run still opens when a layer of the user's has gone
        return format_layers(_parsed(text))

    def replace(self, **changes: Any) -> Self:
        """A copy with other settings. A bad one raises GlassnetError.

        Asking for few training images leaves the generated ones out, unless they are asked for too.
        """
        if changes.get("train_images") and not self.train_images:
            changes = {"pen_styles": 0} | changes
        try:
            return self.model_validate(self.model_dump() | changes, context=self.layers)
        except ValidationError as error:
            fault = error.errors()[0]
            name, reason = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                raise GlassnetError(f'There is no setting "{name}".') from None
            given = "" if name == "layers" else f", not {str(fault['input'])[:40]}"
            label = type(self).model_fields[name].title or name
            reason = reason.replace("greater than or equal to", "at least")
            reason = reason.replace("less than or equal to", "at most").removeprefix("Input ")
            raise GlassnetError(f"{label}: {reason}{given}.") from None

    def differences(self, base: Self) -> dict[str, Any]:
        """The settings in which this differs from `base`."""
        return {name: value for name, value in self if value != getattr(base, name)}

    def hidden_layers(self) -> tuple[Layer, ...]:
        try:
            return _parsed(self.layers)
        except ValueError as error:
            raise GlassnetError(f"Layers: {error}.") from None

    @property
    def user_kinds(self) -> list[str]:
        """The kinds of layer in it that are the user's own."""
        return sorted(kinds_named(self.layers) - LAYERS.keys())

    def network(self, shape: Shape, classes: int) -> Network:
        try:
            return Network(self.hidden_layers(), shape, classes)
        except LayerError as error:
            raise GlassnetError(str(error)) from None

    @property
    def augmentation(self) -> Augmentation:
        return Augmentation(
            self.shift, self.rotate, self.scale, self.elastic, self.flip, self.erase
        )

    @property
    def total_epochs(self) -> int:
        return sum(self.cycles[-1]) if self.cycles else self.epochs

    def cycle(self, epochs_done: int) -> tuple[int, int]:
        """Where the schedule's current cycle began, and its length, in epochs."""
        return [(0, self.epochs), *(c for c in self.cycles if c[0] <= epochs_done)][-1]

    def rates(self, steps: Array, steps_per_epoch: int) -> Array:
        """α for each of the steps, which count from 0."""
        base = np.full(len(steps), self.learning_rate)
        for start, rate in self.rate_changes:
            base[steps >= start] = rate
        t = steps / steps_per_epoch / self.epochs
        for first, length in self.cycles:
            later = steps >= first * steps_per_epoch
            t[later] = (steps[later] / steps_per_epoch - first) / length
        return np.asarray(base * SCHEDULES[self.schedule](t))

    def rate_at(self, step: int) -> float:
        """The learning rate that the schedule multiplies."""
        return [self.learning_rate, *(rate for at, rate in self.rate_changes if at <= step)][-1]
