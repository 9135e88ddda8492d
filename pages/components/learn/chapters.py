"""The course: its chapters, their lessons, and what each leaves the student to try."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.lessons.generalisation import DATASET as FEW_POINTS
from engine.training.config import RunConfig
from engine.training.presets import DEFAULT_PRESET, preset
from engine.training.recipes import preset_for

from . import backpropagation, convolution, depth, descent, generalisation, neurons, softmax
from .borrowing import borrowing
from .experiments import experiment

EXPERIMENT = "Experiment: "


@dataclass(frozen=True)
class Chapter:
    name: str
    """In the row of chapters."""
    title: str
    lessons: dict[str, Callable[[], None]]
    """Each is one screen."""
    challenge: str
    settings: Callable[[], RunConfig]
    """For Train, to take up the challenge."""
    exercises: tuple[str, ...] = ()


def _experiments(*titles: str) -> dict[str, Callable[[], None]]:
    return {f"{EXPERIMENT}{title}": partial(experiment, title) for title in titles}


CHAPTERS = {
    "neuron": Chapter(
        "Neuron", "A neuron draws a line", {"A neuron": neurons.one_neuron},
        "Let the computer find the weights.", partial(preset_for, DEFAULT_PRESET, "blobs"),
        ("sigmoid",),
    ),
    "layer": Chapter(
        "Layer", "A layer bends it",
        {"One line": neurons.one_line, "Add a bend": neurons.hidden_layer},
        "Train a layer on XOR. How few units will do?",
        lambda: preset_for(DEFAULT_PRESET, "xor").replace(layers="dense 8, relu"), ("relu",),
    ),
    "softmax": Chapter(
        "Softmax", "Softmax and JCE", {"Scores": softmax.scores},
        "Give ten scores to each handwritten digit, and watch JCE fall.", partial(preset, "linear"),
    ),
    "descent": Chapter(
        "Descent", "Gradient descent",
        {"Downhill": descent.loss_surface, **_experiments("Learning rate", "Batch size")},
        "Find the best learning rate for digits.",
        partial(preset, "linear", optimizer="sgd", learning_rate=0.01, schedule="constant"),
    ),
    "backpropagation": Chapter(
        "Backpropagation", "Backpropagation",
        {
            "By hand: 2-2-2": backpropagation.by_hand,
            "Full size: 784-300-10": backpropagation.at_full_size,
            **_experiments("Zero start"),
        },
        "Repeat this step thousands of times, on digits.",
        partial(preset, "classic-mlp", dataset="mnist"), ("dense",),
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
        "Let a network learn its own kernels.", partial(preset, "lenet"), ("maxpool", "conv"),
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
        "Overfit these points, then cure it with L2.",
        partial(preset_for, DEFAULT_PRESET, FEW_POINTS),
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
        "Train a residual network on clothes.",
        partial(preset_for, "resnet", "fashion-mnist-sample"), ("batchnorm",),
    ),
}  # fmt: skip
