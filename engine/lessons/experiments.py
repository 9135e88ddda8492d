"""Pairs of short runs on MNIST. The two of a pair differ in one thing, which is the lesson."""

from dataclasses import dataclass

from ..runs import control
from ..runs.run import Run
from ..runs.store import create_run, list_runs
from ..training.config import RunConfig

_PLAIN = RunConfig(
    layers="dense 64, relu", optimizer="sgd", learning_rate=0.2, batch_size=64, train_images=10_000
)
_DEEP = _PLAIN.replace(learning_rate=0.05, schedule="cosine")
_FEW = RunConfig(
    layers="dense 128, relu", learning_rate=0.005, batch_size=50, epochs=40, train_images=1000
)
_TINY = RunConfig(learning_rate=0.005, batch_size=64, epochs=5, train_images=10_000)
_VERY_DEEP = _DEEP.replace(learning_rate=0.02, epochs=5, train_images=5000)
_BLOCK = "batchnorm, relu, dense 32"


@dataclass(frozen=True)
class Experiment:
    question: str
    arms: dict[str, RunConfig]
    """By the name of each run: first the one that does better."""
    lesson: str
    measure: str = "val_accuracy"


EXPERIMENTS = {
    "Learning rate": Experiment(
        "If bigger steps learn faster, why not take steps ten times as big?",
        {"Learning rate 0.2": _PLAIN, "Learning rate 2": _PLAIN.replace(learning_rate=2)},
        "The gradient shows the way down only close to where you stand, so steps that are too "
        "long overshoot. Here the first few push most ReLUs below zero for every picture. No "
        "gradient comes back through such a dead unit, so it stays dead and the curve goes flat.",
    ),
    "Zero start": Experiment(
        "Why do weights start as random numbers, and not simply at zero?",
        {"Random start": _PLAIN, "Zero start": _PLAIN.replace(initialisation="zeros")},
        "With every weight at zero, no signal goes forward and no gradient comes back, so only "
        "the last biases learn and the network can do no better than guess.",
    ),
    "Sigmoid or ReLU": Experiment(
        "Eight hidden layers, with two different activations. Does the choice matter?",
        {
            "Deep ReLU": _DEEP.replace(layers="dense 32, relu," * 8),
            "Deep sigmoid": _DEEP.replace(layers="dense 32, sigmoid," * 8),
        },
        "Each sigmoid passes back at most a quarter of the gradient, so after eight almost none "
        "is left, while an open ReLU passes back all of it.",
    ),
    "Plain or residual": Experiment(
        "Two networks have the same 25 hidden layers. One adds shortcuts. Does that matter?",
        {
            "Residual": _VERY_DEEP.replace(layers="dense 32" + f", residual({_BLOCK})" * 24),
            "Plain": _VERY_DEEP.replace(layers="dense 32" + f", {_BLOCK}" * 24),
        },
        "Both have the same weights to learn, and both use batch normalisation. In the plain one, "
        "24 random layers scramble the picture on its way up and the gradient on its way down. "
        "The shortcuts carry both straight through, so each layer need only add a correction.",
    ),
    "Overfitting": Experiment(
        "With only 1,000 pictures to learn from, what does long training do?",
        {"Shifted and turned": _FEW.replace(shift=2, rotate=10), "Same 1,000 pictures": _FEW},
        "Shown the same pictures again and again, the network learns them by heart and its JCE "
        "on new ones rises; moving each a little every time makes it learn the shapes instead.",
        "val_jce",
    ),
    "Batch size": Experiment(
        "Each step looks at a batch of pictures. Do many rough steps beat a few well-aimed ones?",
        {
            "Batches of 16": _PLAIN.replace(batch_size=16, learning_rate=0.1),
            "Batches of 2,000": _PLAIN.replace(batch_size=2000, learning_rate=0.1),
        },
        "Small batches give 625 steps an epoch where large ones give 5, so at the same learning "
        "rate they learn far more in an epoch, though each epoch takes longer.",
    ),
    "Convolution": Experiment(
        "Two networks have just under 8,000 parameters each. Does it matter how they spend them?",
        {
            "Convolutional": _TINY.replace(
                layers="conv 6 kernel=5, relu, maxpool 2, conv 25 kernel=5, relu, maxpool 2"
            ),
            "Dense": _TINY.replace(layers="dense 10, relu"),
        },
        "A kernel uses the same few weights all over the picture, so a stroke learned in one "
        "place is known everywhere, and the same number of parameters goes much further.",
    ),
}


def start_experiment(title: str) -> None:
    """Queues both runs. They are ordinary ones, which every page can open."""
    for name, config in EXPERIMENTS[title].arms.items():
        control.start(create_run(config, name, group=f"experiment: {title}"))


def latest_runs(title: str) -> dict[str, Run]:
    """The newest stored run of each arm, whatever it is called now and however far it has gone."""
    runs = [run for run in list_runs() if run.record.group == f"experiment: {title}"]
    as_started = {run.config.replace(cycles=(), rate_changes=()): run for run in reversed(runs)}
    arms = EXPERIMENTS[title].arms.items()
    return {name: as_started[config] for name, config in arms if config in as_started}
