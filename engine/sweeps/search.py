"""Choosing the next trial and giving up on hopeless ones, with Optuna.

The study lives in memory. On resuming, it is rebuilt from the stored runs.
"""

from collections.abc import Iterator

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState

from ..runs.run import Run
from ..training.config import RunConfig
from . import space as spaces
from .sweep import SweepPlan

STAGES = (0.25, 0.5, 0.75)
"""The shares of its epochs at which a trial is compared with the others."""
FAR_BEHIND, NOISE = 1.5, 0.01
"""Being below the median is not hopeless: a high learning rate often trails and then wins. A trial
must also make this many times the errors of the leader at that stage, plus this share of images."""
RANDOM_STARTS = 5

optuna.logging.set_verbosity(optuna.logging.ERROR)


class Search:
    def __init__(self, plan: SweepPlan, trials_so_far: int) -> None:
        self.plan, seed = plan, (plan.base.seed + trials_so_far) % 2**32
        self._rng = np.random.default_rng(seed)
        sampler: optuna.samplers.BaseSampler = optuna.samplers.RandomSampler(seed)
        if plan.method == "tpe":
            sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_STARTS, seed=seed)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=2)
        self._study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        self._axes: dict[str, BaseDistribution] = {
            name: IntDistribution(0, len(values) - 1) for name, values in plan.space.items()
        }
        self._trials: dict[RunConfig, optuna.Trial] = {}
        self._reached: dict[RunConfig, int] = {}
        self._leading = [0.0] * len(STAGES)

    def propose(self) -> RunConfig | None:
        """Settings that have not been tried, if any are left. A search starts from its base."""
        plan = self.plan
        if plan.method != "grid":
            if not self._trials:
                return self.adopt(self._configure(self._choice(plan.base)))
            for _ in range(5):
                trial = self._study.ask(self._axes)
                if (config := self._configure(trial.params)) not in self._trials:
                    self._trials[config] = trial
                    return config
                self._study.tell(trial, state=TrialState.FAIL)
        # A sampler that keeps repeating itself gives way to chance.
        choices = spaces.grid(plan.space) if plan.method == "grid" else self._draws()
        untried = (c for c in map(self._configure, choices) if c not in self._trials)
        return self.adopt(fresh) if (fresh := next(untried, None)) else None

    def adopt(self, config: RunConfig) -> RunConfig:
        """Makes a trial of settings that the sampler did not choose just now."""
        self._study.enqueue_trial(self._choice(config))
        self._trials[self._as_planned(config)] = self._study.ask(self._axes)
        return config

    def hopeless(self, run: Run) -> bool:
        """Reports the stages that the run has newly passed."""
        config, curve = self._as_planned(run.config), run.curve()
        trial, behind = self._trials[config], False
        for stage in range(self._reached.get(config, 0), len(STAGES)):
            passed = np.flatnonzero(curve["epoch"] >= STAGES[stage] * config.epochs)
            if not len(passed):
                break
            accuracy = float(curve["val_accuracy"][: passed[0] + 1].max())
            trial.report(accuracy, stage)
            self._reached[config] = stage + 1
            self._leading[stage] = max(self._leading[stage], accuracy)
            behind = 1 - accuracy > FAR_BEHIND * (1 - self._leading[stage]) + NOISE
        return behind and self.plan.prune and trial.should_prune()

    def tell(self, run: Run) -> None:
        """Learns from a trial that has ended. The sampler steers away from those that blew up."""
        self.hopeless(run)
        state, trial = run.state(), self._trials[self._as_planned(run.config)]
        if state.status == "finished":
            self._study.tell(trial, state.val_accuracy or 0.0, skip_if_finished=True)
        else:
            outcome = TrialState.FAIL if state.status == "failed" else TrialState.PRUNED
            self._study.tell(trial, state=outcome, skip_if_finished=True)

    def _draws(self) -> Iterator[spaces.Choice]:
        for _ in range(50 * self.plan.trials):
            yield {name: int(self._rng.integers(len(v))) for name, v in self.plan.space.items()}

    def _configure(self, choice: spaces.Choice) -> RunConfig:
        return spaces.configure(self.plan.base, self.plan.space, choice)

    def _choice(self, config: RunConfig) -> spaces.Choice:
        return spaces.choice_of(self.plan.base, self.plan.space, config)

    def _as_planned(self, config: RunConfig) -> RunConfig:
        """Without any changes that a user has made to the trial in mid-run."""
        return self._configure(self._choice(config))
