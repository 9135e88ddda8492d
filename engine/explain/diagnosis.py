"""What went wrong in a run, on what evidence, and which settings should put it right.

One fault causes others: zero weights also make dead units, and dead units stall a run. So the
rules go from cause to symptom, and the first that fits gives the finding.
"""

from dataclasses import dataclass
from math import ceil, inf, log
from typing import Any

import numpy as np

from ..nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.dropout import Dropout
from ..nn.layer import Layer
from ..nn.loss import score
from ..nn.notation import format_layers, parse_layers
from ..runs.run import Run
from ..training.config import RunConfig
from .layer_health import sizes, vitals
from .snapshot import Moment
from .units import layer_names, training_rows

USUAL_RATES = {"sgd": 0.1, "momentum": 0.01}
USUAL_ADAPTIVE_RATE, USUAL_L2 = 0.001, 1e-4
ENOUGH_STEPS = 100
SAMPLE = 1000


@dataclass(frozen=True)
class Finding:
    fault: str
    evidence: str
    remedy: str
    fixed: RunConfig | None
    """The run's settings with the remedy applied, if it is a matter of settings."""


class _Case:
    """The measurements that the rules share, at the run's first and last weights."""

    def __init__(self, run: Run) -> None:
        self.run, self.state, self.dataset = run, run.state(), run.dataset()
        config, step = run.config, self.state.step
        self.rate = config.rate_at(step)
        self.usual_rate = USUAL_RATES.get(config.optimizer, USUAL_ADAPTIVE_RATE)
        self.config = config.replace(
            learning_rate=self.rate,
            epochs=min(config.total_epochs, 100_000),
            rate_changes=(),
            cycles=(),
        )
        self.layers = parse_layers(config.layers)
        self.diverged = self.state.status == "diverged"
        self.start, self.end = vitals(Moment.of(run, 0)), vitals(Moment.of(run, step))

        model = run.model(step)
        rows = training_rows(model, self.dataset, SAMPLE)
        labels = self.dataset.labels[rows]
        self.jce, self.accuracy = score(model.logits(self.dataset.images[rows]), labels)
        self.scores = f"it gets {self.accuracy:.0%} of its training images right"
        self.chance = np.bincount(labels).max() / len(rows)
        self.guessing_jce = log(len(model.classes))
        self.poor = self.below(0.75)
        moves = sizes(model.network.unpack(model.weights - run.snapshot(0)["weights"]))
        self.moved = max(moves[i] / size if size else inf for i, size in self.start.size.items())
        """The largest ‖W − W at the start‖ / ‖W at the start‖ of any layer."""

    def below(self, share: float) -> bool:
        """Whether accuracy has come less than this share of the way from guessing to 100%."""
        return bool(self.accuracy < self.chance + share * (1 - self.chance))

    def finding(self, fault: str, evidence: str, remedy: str, **changes: Any) -> Finding:
        if "layers" in changes or "initialisation" in changes:
            changes["start_from"] = ""  # borrowed weights would not fit, or would undo the change
        return Finding(fault, evidence, remedy, self.config.replace(**changes) if changes else None)

    def slower(self, fault: str, evidence: str) -> Finding:
        rate = min(self.rate / 10, self.usual_rate)
        return self.finding(fault, evidence, f"Use a learning rate of {rate:g}", learning_rate=rate)

    def swapped(self, old: Any, new: Layer) -> str:
        return format_layers(new if isinstance(layer, old) else layer for layer in self.layers)


def diagnose(run: Run) -> Finding | None:
    """For a run that is not training. None if it is healthy, too young to judge, or taught."""
    state = run.state()
    grown = state.status == "finished" or (state.epoch and state.step >= ENOUGH_STEPS)
    taught = run.taught  # its settings alone would not make it again
    if taught or not (grown or state.status == "diverged"):
        return None
    case = _Case(run)
    return next(filter(None, (rule(case) for rule in RULES)), None)


def _huge_start(case: _Case) -> Finding | None:
    start = case.state.start_jce or 0
    failing = case.diverged or case.poor or case.jce > case.guessing_jce
    if not failing or case.config.initialisation != "normal" or start < 20 * case.guessing_jce:
        return None
    evidence = (
        f"Weights drawn from N(0, 1) blow the outputs up: JCE began at {start:,.0f}, where "
        f"guessing scores {case.guessing_jce:.2g}."
    )
    remedy = "Use he initialisation"
    return case.finding("Weights too large", evidence, remedy, initialisation="he")


def _crushed(case: _Case) -> Finding | None:
    l2, factor = case.config.l2, 1 - 2 * case.rate * case.config.l2
    if l2 < 0.01 or not (factor < 0 if case.diverged else case.poor):
        return None
    evidence = f"L2 of {l2:g} holds the weights near 0, and {case.scores}."
    if case.diverged:
        evidence = f"L2 alone multiplies every weight by {factor:.3g} a step, not by just under 1."
    return case.finding("Too much regularisation", evidence, f"Use L2 of {USUAL_L2:g}", l2=USUAL_L2)


def _diverged(case: _Case) -> Finding | None:
    evidence = f"A usual learning rate for {case.config.optimizer} is {case.usual_rate:g}."
    return case.slower("Diverged", evidence) if case.diverged else None


def _zeros(case: _Case) -> Finding | None:
    if not case.poor or len(case.start.size) == 1 or any(case.start.size.values()):
        return None
    evidence = "Every weight began at 0, so the units of a layer all learn the same thing"
    return case.finding(
        "Identical units", f"{evidence}: {case.scores}.", "Start from random weights",
        initialisation="he",
    )  # fmt: skip


def _dead(case: _Case) -> Finding | None:
    layer, share = max(case.end.dead.items(), key=lambda item: item[1], default=(0, 0.0))
    if share < (0.6 if case.poor else 0.85):
        return None
    name = layer_names(case.run.network)[layer]
    evidence = (
        f"In layer {name}, {share:.0%} of the units put out 0 for every image tried "
        f"({case.start.dead[layer]:.0%} did at the start), so they have stopped learning."
    )
    if case.rate > 3 * case.usual_rate:
        return case.slower("Dead units", evidence)
    layers = case.swapped(ReLU, LeakyReLU())
    return case.finding("Dead units", evidence, "Use leaky ReLU", layers=layers)


def _overshooting(case: _Case) -> Finding | None:
    worse = case.jce > max(case.state.start_jce or 0, case.guessing_jce)
    if case.rate <= 3 * case.usual_rate or not (worse or (case.poor and case.moved > 20)):
        return None
    return case.slower(
        "Steps too large",
        f"At a learning rate of {case.rate:g} the weights overshoot: JCE is {case.jce:.3g}, and "
        f"{case.scores}.",
    )


def _vanishing(case: _Case) -> Finding | None:
    gradients = list(case.start.gradient.values())
    first, last = gradients[0], gradients[-1]
    if not (case.poor and len(case.start.saturated) > 1 and first < last / 8):
        return None
    return case.finding(
        "Vanishing gradients",
        f"The gradient began at {last:.2g} in the output layer but only {first:.2g} in the first, "
        f"which barely learns: {case.scores}.",
        "Use ReLU",
        layers=case.swapped(Sigmoid | Tanh, ReLU()),
        initialisation="he",
        learning_rate=min(case.rate, case.usual_rate),
    )


def _overfitting(case: _Case) -> Finding | None:
    curve, config = case.run.curve(), case.config
    epochs = curve[(curve["whole"] == 1) & (curve["step"] <= case.state.step)]
    if not case.dataset.info.can_choose or not len(epochs):
        return None
    jces, accuracy = epochs["val_jce"], epochs["val_accuracy"][-1]
    evidence = (
        f"It gets {case.accuracy:.1%} of its training images right, but {accuracy:.1%} of new ones"
    )
    if jces[-3:].min() > max(1.25 * jces.min(), 2 * case.jce):
        lowest = f"{jces.min():.3g} in epoch {epochs['epoch'][jces.argmin()]:.0f}"
        evidence += f", and validation JCE has risen from {lowest} to {jces[-1]:.3g}"
    elif case.accuracy - accuracy < 0.1 or case.poor:
        return None
    changes: dict[str, Any] = {}
    if not any(isinstance(layer, Dropout) for layer in case.layers) and case.layers:
        changes["layers"] = format_layers([*case.layers, Dropout(0.3)])
    if not config.shift:
        changes["shift"] = 1.5
    added = " and ".join({"layers": "dropout", "shift": "random shifts"}[c] for c in changes)
    remedy = f"Add {added}" if changes else "More training images would help most."
    return case.finding("Overfitting", f"{evidence}.", remedy, **changes)


def _brief(case: _Case) -> Finding | None:
    if not case.poor or case.state.step >= ENOUGH_STEPS / 4:
        return None
    epochs = ceil(2 * ENOUGH_STEPS / case.state.steps_per_epoch)
    evidence = f"The whole run was {case.state.step} steps long, and {case.scores}."
    return case.finding("Too few steps", evidence, f"Train for {epochs} epochs", epochs=epochs)


def _stalled(case: _Case) -> Finding | None:
    if case.poor and case.moved < 0.1 and case.rate < case.usual_rate / 3:
        return case.finding(
            "Stalled", f"No layer's weights have moved by more than {case.moved:.2%}, and "
            f"{case.scores}.", f"Use a learning rate of {case.usual_rate:g}",
            learning_rate=case.usual_rate,
        )  # fmt: skip
    if not case.below(0.1):
        return None
    evidence = f"After {case.state.step:,} steps {case.scores}; guessing gets {case.chance:.0%}."
    return case.finding("Stalled", evidence, "Check the labels, or start from a preset.")


RULES = (
    *(_huge_start, _crushed, _diverged, _zeros, _dead),
    *(_overshooting, _vanishing, _overfitting, _brief, _stalled),
)
