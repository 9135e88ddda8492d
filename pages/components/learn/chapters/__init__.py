"""The course: its chapters, their lessons, and what each leaves the student to try."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from engine.data.builtin.points import points_name
from engine.training.config import RunConfig
from engine.training.presets import DEFAULT_PRESET
from engine.training.recipes import PHOTOS, preset_for

from ..experiments import experiment
from . import backpropagation, convolution, depth, descent, generalisation, neurons, softmax
from .borrowing import borrowing

EXPERIMENT = "Experiment: "
FEW_POINTS = points_name("moons", noise=0.8, points=60)
CLOTHES = "fashion-mnist-sample"


@dataclass(frozen=True)
class Challenge:
    """Something to try in Train, and the settings to start from."""

    text: str
    settings: Callable[[], RunConfig]


@dataclass(frozen=True)
class Chapter:
    name: str
    """In the row of chapters."""
    title: str
    lessons: dict[str, Callable[[], None]]
    """Each is one screen."""
    challenge: Challenge
    exercises: tuple[str, ...] = ()
    own_challenges: dict[str, Challenge] = field(default_factory=dict)
    """Of the lessons that the chapter's does not suit."""


def _experiments(*titles: str) -> dict[str, Callable[[], None]]:
    return {f"{EXPERIMENT}{title}": partial(experiment, title) for title in titles}


def _challenge(text: str, preset: str, dataset: str, **changes: object) -> Challenge:
    return Challenge(text, lambda: preset_for(preset, dataset).replace(**changes))


CHAPTERS = {
    "neuron": Chapter(
        "Neuron", "A neuron draws a line",
        {"A neuron": neurons.one_neuron},
        _challenge("Let the computer find the weights.", DEFAULT_PRESET, "blobs"),
        ("sigmoid",),
    ),
    "layer": Chapter(
        "Layer", "A layer bends it",
        {"One line": neurons.one_line, "Add a bend": neurons.hidden_layer},
        _challenge(
            "Train a layer on XOR. How few units will do?",
            DEFAULT_PRESET, "xor", layers="dense 8, relu",
        ),
        ("relu",),
    ),
    "softmax": Chapter(
        "Softmax", "Softmax and JCE",
        {"Scores": softmax.scores},
        _challenge("Give each handwritten digit ten scores, and watch JCE.", "linear", "mnist"),
    ),
    "descent": Chapter(
        "Descent", "Gradient descent",
        {"Downhill": descent.loss_surface, **_experiments("Learning rate", "Batch size")},
        _challenge(
            "This learning rate is too small for digits. Find a better one.",
            "linear", "mnist", optimizer="sgd", learning_rate=0.001, schedule="constant",
        ),
    ),
    "backpropagation": Chapter(
        "Backpropagation", "Backpropagation",
        {
            "By hand: 2-2-2": backpropagation.by_hand,
            "Full size: 784-300-10": backpropagation.at_full_size,
            **_experiments("Zero start"),
        },
        _challenge("Repeat this step thousands of times, on digits.", "classic-mlp", "mnist"),
        ("dense",),
    ),
    "convolution": Chapter(
        "Convolution", "Convolution",
        {
            "On a picture": convolution.on_a_picture,
            "Forward and back": convolution.forward_and_back,
            "Channels": convolution.channels,
            "Pooling": convolution.pooling,
            "Receptive field": convolution.receptive_field,
            **_experiments("Convolution"),
        },
        _challenge("Let a network learn its own kernels.", "lenet", "mnist"),
        ("maxpool", "conv"),
    ),
    "generalisation": Chapter(
        "Generalisation", "Generalisation",
        {
            "Validation": generalisation.overfitting,
            "L2": generalisation.l2,
            "Dropout": generalisation.dropout,
            "Augmentation": generalisation.augmentation,
            **_experiments("Overfitting"),
        },
        _challenge("Overfit 60 points, then cure it with L2.", DEFAULT_PRESET, FEW_POINTS),
    ),
    "deep": Chapter(
        "Going deep", "Going deep",
        {
            "Vanishing": depth.vanishing,
            **_experiments("Sigmoid or ReLU"),
            "Batch norm": depth.batch_normalisation,
            "Shortcuts": depth.shortcuts,
            **_experiments("Plain or residual"),
            "Borrowing": borrowing,
        },
        _challenge("Train a residual network on clothes.", "resnet", CLOTHES),
        ("batchnorm",),
        {"Borrowing": _challenge("Download MobileNet, and borrow it.", PHOTOS, CLOTHES)},
    ),
}  # fmt: skip
