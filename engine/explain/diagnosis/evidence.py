"""The measurements that the rules share. The costly ones are made only if a rule asks."""

from functools import cached_property, lru_cache
from math import log
from typing import Any

from ...runs.run import Run
from ..budget import OnProgress
from ..layer_health import LayerHealth, layer_health
from ..snapshot import Score, Snapshot, training_score
from .finding import Cause, Finding
from .pilot import MOST_STEPS, Pilot, pilot_for, usual_rate

GOOD = 0.92
"""With this much of its training images right, a run has nothing grave holding it back."""
GROWTH = 0.1
"""Training k times as long should multiply the odds of a right answer by k to this power."""
RELAPSE = 0.07


class Evidence:
    def __init__(self, run: Run, progress: OnProgress) -> None:
        self.run, self.state, self.config, self._progress = run, run.state(), run.config, progress
        self.diverged = self.state.status == "diverged"
        self.rates = [self.config.rate_at(0), *(rate for _, rate in self.config.rate_changes)]
        self.jce, self.accuracy, self.chance = _score(Snapshot.of(run, self.state.step))
        example = run.record.dataset.example
        self.scores = f"it gets {self.accuracy:.0%} of its training {example}s right"
        self.guessing_jce = log(len(run.record.dataset.classes))
        self.poor = self.accuracy < self.beyond_chance(0.75)
        curve = run.curve()
        self.epochs = curve[(curve["whole"] == 1) & (curve["step"] <= self.state.step)]

    def beyond_chance(self, share: float) -> float:
        """The accuracy that is this share of the way from guessing to 100%."""
        return self.chance + share * (1 - self.chance)

    @cached_property
    def start(self) -> LayerHealth:
        return self._health(0)

    @cached_property
    def end(self) -> LayerHealth:
        return self._health(self.state.step)

    def _health(self, step: int) -> LayerHealth:
        self._progress(0.5)
        return layer_health(Snapshot.of(self.run, step))

    @cached_property
    def pilot(self) -> Pilot | None:
        """None if it would cost too much, or if it learns nothing at any rate that it tries."""
        pilot = pilot_for(self.run, MOST_STEPS if self.diverged else self.state.step)
        if pilot and pilot.accuracy(pilot.best_rate(self._progress)) > self.beyond_chance(0.1):
            return pilot
        return None

    @cached_property
    def suited_rate(self) -> float:
        if not self.pilot:
            return usual_rate(self.config.optimizer)
        rate = self.pilot.best_rate(self._progress)
        return self.pilot.for_batch(rate, self.config.batch_size)

    @cached_property
    def failing(self) -> bool:
        """Whether it did clearly worse than its network can, on this dataset, in as many steps."""
        if self.diverged or self.accuracy >= GOOD:
            return self.diverged
        validation = self.epochs["val_accuracy"]
        if self.run.record.dataset.can_choose and validation.max() - validation[-1] > RELAPSE:
            return True
        if not self.pilot:
            return self.poor
        reached = self.pilot.accuracy(self.suited_rate)
        right = reached * (self.state.step / self.pilot.steps) ** GROWTH
        return bool(self.accuracy < right / (right + 1 - reached))

    def finding(
        self, fault: str, cause: Cause, evidence: str, remedy: str, **changes: Any
    ) -> Finding:
        """The fix is one run as long as this one was planned, with no changes in mid-run."""
        if not changes:
            return Finding(fault, cause, evidence, remedy, None)
        if "layers" in changes or "initialisation" in changes:
            changes["start_from"] = ""  # borrowed weights would not fit, or would undo the change
        whole = {"learning_rate": self.rates[-1], "epochs": min(self.config.total_epochs, 100_000)}
        fixed = self.config.replace(**whole | changes, rate_changes=(), cycles=())
        return Finding(fault, cause, evidence, remedy, fixed)


@lru_cache(64)
def _score(snapshot: Snapshot) -> Score:
    return training_score(snapshot.run.model(snapshot.step), snapshot.run.dataset())
