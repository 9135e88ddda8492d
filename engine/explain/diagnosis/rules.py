"""The rules, from cause to symptom. The first that fits gives the finding.

One fault causes others: zero weights also make dead units, and dead units stall a run.
"""

from collections.abc import Callable
from math import ceil
from typing import Any

from ...data.forms import holds_photos
from ...nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ...nn.dropout import Dropout
from ...nn.layer import Layer
from ...nn.notation import format_layers
from ...training.pretrained import is_pretrained
from ...training.recipes import recipe
from ..layer_health import with_leaves
from .evidence import GOOD, Evidence
from .finding import Finding
from .pilot import usual_rate
from .step_size import crushing_l2, dead_layer, rate_too_high, rate_too_low, slow_l2
from .straight_line import only_a_line

ENOUGH_STEPS = 100
ROW_L2 = 0.01


def _photos_from_scratch(case: Evidence) -> Finding | None:
    info, accuracy = case.run.record.dataset, case.state.val_accuracy
    if not holds_photos(info) or is_pretrained(case.config) or case.diverged:
        return None
    if accuracy is None or accuracy >= case.beyond_chance(0.8):
        return None
    evidence = (
        f"It gets {accuracy:.0%} of new photos right. A network that starts from nothing needs "
        f"thousands of photos of each class, and has {info.sizes[0]:,} in all."
    )
    remedy = "Start from a pretrained network"
    return Finding("Too few photos to start from nothing", "data", evidence, remedy, recipe(info))


def _huge_start(case: Evidence) -> Finding | None:
    start = case.state.start_jce or 0
    failing = case.diverged or case.poor or case.jce > case.guessing_jce
    if not failing or case.config.initialisation != "normal" or start < 20 * case.guessing_jce:
        return None
    evidence = (
        f"Weights drawn from N(0, 1) blow the outputs up: JCE began at {start:,.0f}, where "
        f"guessing scores {case.guessing_jce:.2g}."
    )
    remedy = "Use he initialisation"
    return case.finding(
        "Weights too large", "initialisation", evidence, remedy, initialisation="he"
    )


def _zeros(case: Evidence) -> Finding | None:
    if not case.poor or case.config.initialisation != "zeros":
        return None
    if len(case.start.size) == 1 or any(case.start.size.values()):
        return None
    evidence = "Every weight began at 0, so the units of a layer all learn the same thing"
    return case.finding(
        "Identical units", "initialisation", f"{evidence}: {case.scores}.",
        "Start from random weights", initialisation="he",
    )  # fmt: skip


def _brief(case: Evidence) -> Finding | None:
    if case.diverged or not case.poor or case.state.step >= ENOUGH_STEPS / 4:
        return None
    epochs = ceil(2 * ENOUGH_STEPS / case.state.steps_per_epoch)
    evidence = f"The whole run was {case.state.step} steps long, and {case.scores}."
    remedy = f"Train for {epochs} epochs"
    return case.finding("Too few steps", "too short", evidence, remedy, epochs=epochs)


def _vanishing(case: Evidence) -> Finding | None:
    with_relu = _swapped(case, Sigmoid | Tanh, ReLU())
    if not case.poor or with_relu == case.config.layers:
        return None
    if min(len(case.start.saturated), len(case.start.gradient)) < 2:
        return None
    first, *_, last = case.start.gradient.values()
    if first >= last / 8:
        return None
    return case.finding(
        "Vanishing gradients",
        "layers",
        f"The gradient began at {last:.2g} in the output layer but only {first:.2g} in the first, "
        f"which barely learns: {case.scores}.",
        "Use ReLU",
        layers=with_relu,
        initialisation="he",
        learning_rate=usual_rate(case.config.optimizer),
    )


def _dead(case: Evidence) -> Finding | None:
    if not (case.poor and (evidence := dead_layer(case))):
        return None
    layers = _swapped(case, ReLU, LeakyReLU())
    return case.finding("Dead units", "layers", evidence, "Use leaky ReLU", layers=layers)


def _overfitting(case: Evidence) -> Finding | None:
    """A pretrained network always learns a small set by heart, and dropout would not help it."""
    info = case.run.record.dataset
    if not info.can_choose or not len(case.epochs) or is_pretrained(case.config):
        return None
    jces, accuracy = case.epochs["val_jce"], case.epochs["val_accuracy"][-1]
    evidence = f"It gets {case.accuracy:.1%} of its training {info.example}s right, "
    evidence += f"but {accuracy:.1%} of new ones"
    if jces[-3:].min() > max(1.25 * jces.min(), 2 * case.jce):
        lowest = f"{jces.min():.3g} in epoch {case.epochs['epoch'][jces.argmin()]:.0f}"
        evidence += f", and validation JCE has risen from {lowest} to {jces[-1]:.3g}"
    elif case.accuracy - accuracy < (0.1 if case.accuracy >= GOOD else 0.2) or case.poor:
        return None
    if not info.has_images:
        l2 = max(ROW_L2, float(f"{3 * case.config.l2:.1g}"))
        return case.finding("Overfitting", "data", f"{evidence}.", f"Use an L2 of {l2:g}", l2=l2)
    changes: dict[str, Any] = {}
    layers = case.config.hidden_layers()
    if layers and not any(isinstance(layer, Dropout) for layer in layers):
        changes["layers"] = format_layers([*layers, Dropout(0.3)])
    if not case.config.shift:
        changes["shift"] = 1.5
    added = " and ".join({"layers": "dropout", "shift": "random shifts"}[c] for c in changes)
    remedy = f"Add {added}" if changes else "More training images would help most."
    return case.finding("Overfitting", "data", f"{evidence}.", remedy, **changes)


def _stalled(case: Evidence) -> Finding | None:
    if case.accuracy >= case.beyond_chance(0.1):
        return None
    evidence = f"After {case.state.step:,} steps {case.scores}; guessing gets {case.chance:.0%}."
    if case.jce < case.guessing_jce and _still_falling(case):
        epochs = min(10 * case.state.epoch, 100_000)
        evidence += " But its validation JCE is still falling."
        remedy = f"Train for {epochs} epochs"
        return case.finding("Too few steps", "too short", evidence, remedy, epochs=epochs)
    return case.finding("Stalled", "data", evidence, "Check the labels, or start from a preset.")


def _still_falling(case: Evidence) -> bool:
    jces = case.run.curve()["val_jce"]
    return len(jces) > 2 and bool(jces[-1] < 0.98 * jces[len(jces) // 2])


def _swapped(case: Evidence, old: Any, new: Layer) -> str:
    return format_layers(
        with_leaves(layer, lambda leaf: new if isinstance(leaf, old) else leaf)
        for layer in case.config.hidden_layers()
    )


RULES: tuple[Callable[[Evidence], Finding | None], ...] = (
    *(_photos_from_scratch, _huge_start, _zeros, _brief, only_a_line, crushing_l2),
    *(rate_too_high, _vanishing, rate_too_low, slow_l2, _dead, _overfitting, _stalled),
)
