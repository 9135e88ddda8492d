"""A stored sweep. Its folder holds the plan: the trials are ordinary runs in its group."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..data.catalog import load_dataset
from ..data.dataset import VALIDATION
from ..errors import GlassnetError
from ..runs import locks
from ..runs.comparison import follows_from_config
from ..runs.run import Run
from ..runs.store import all_runs, new_folder, with_source_id
from ..system.files import Versioned, atomic_folder, home, read_json, write_json
from ..training.config import RunConfig
from ..training.progress import State
from ..training.recipes import default_name
from ..training.trainer import checked_network
from . import space as spaces
from .space import Space

MOST_TRIALS = 1000
Method = Literal["tpe", "random", "grid"]
METHODS: tuple[Method, ...] = get_args(Method)
PRUNED = "Pruned: on validation it was far behind the sweep's other trials."


class SweepPlan(Versioned, frozen=True):
    name: str
    base: RunConfig
    space: Space
    method: Method
    trials: int
    prune: bool
    scheduler: str = ""
    """A Dask scheduler's address, or nothing for this computer."""


class Trial(NamedTuple):
    run: Run
    config: RunConfig
    state: State

    @property
    def ended(self) -> bool:
        return self.state.status in ("finished", "stopped", "diverged", "failed")

    @property
    def status(self) -> str:
        return "pruned" if self.state.message == PRUNED else self.state.status


@dataclass(frozen=True)
class Sweep:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def plan(self) -> SweepPlan:
        return read_json(self.folder / "sweep.json", SweepPlan, f"Sweep {self.id}")

    @property
    def lock_name(self) -> str:
        return f"sweep-{self.id}"

    @property
    def busy(self) -> bool:
        return locks.is_held(self.lock_name)

    @property
    def fault(self) -> str:
        """Why it last ended early, if that was not asked for."""
        path = self.folder / "fault.txt"
        return path.read_text("utf-8", "replace") if path.exists() else ""

    def trials(self) -> list[Trial]:
        """Oldest first."""
        found = []
        for run in reversed(all_runs()):
            with suppress(GlassnetError):
                if (record := run.record).group == self.id:
                    found.append(Trial(run, record.config, run.state()))
        return found

    def is_done(self, trials: list[Trial]) -> bool:
        """Once done it stays so, whatever becomes of its trials."""
        marked = (self.folder / "done").exists()
        return marked or sum(trial.ended for trial in trials) >= self.plan.trials

    def mark_done(self) -> None:
        (self.folder / "done").touch()

    def summary(self, trials: list[Trial]) -> str:
        """Such as "Stopped: 2 of 6 trials"."""
        total, ended = self.plan.trials, sum(trial.ended for trial in trials)
        if self.is_done(trials):
            deleted = f", {total - len(trials)} since deleted" if len(trials) < total else ""
            return f"Finished: {total} of {total} trials{deleted}"
        started = ended or any(trial.state.active for trial in trials)
        status = ("Running" if started else "Waiting to start") if self.busy else "Stopped"
        return f"{status}: {ended} of {total} trials"

    def moved_to(self, scheduler: str) -> "Sweep":
        """Its remaining trials will run on this cluster."""
        write_json(
            self.folder / "sweep.json", self.plan.model_copy(update={"scheduler": scheduler})
        )
        return self


def ranked(trials: list[Trial]) -> list[Trial]:
    """Best first, by validation alone. Those that finished come before the rest."""

    def merit(trial: Trial) -> tuple[bool, float, float]:
        state = trial.state
        return state.status != "finished", -(state.val_accuracy or 0), state.val_jce or 0

    return sorted(trials, key=merit)


def best(trials: list[Trial]) -> Trial | None:
    return next((trial for trial in ranked(trials) if trial.status == "finished"), None)


def create_sweep(
    base: RunConfig,
    trials: int,
    space: Space | None = None,
    method: Method = "tpe",
    *,
    prune: bool = True,
    scheduler: str = "",
) -> Sweep:
    """A search round `base` that has not begun. A small space or a grid may need fewer trials."""
    space = spaces.usual_space(base) if space is None else space
    if not space:
        raise GlassnetError("Choose at least one setting to vary.")
    if "width" in space and "width" not in spaces.can_vary(base):
        raise GlassnetError("This network has no hidden layers whose sizes can be varied.")
    if not load_dataset(base.dataset).info.sizes[VALIDATION]:
        raise GlassnetError(f'"{base.dataset}" has no validation set to rank trials by.')
    base = base.replace(rate_changes=(), cycles=())
    return _store(default_name(base), base, space, method, trials, prune, scheduler)


def create_repeats(run: Run, count: int) -> Sweep:
    """The run's settings with `count` seeds that no stored run has tried them with."""
    if not follows_from_config(run):
        raise GlassnetError(f'"{run.name}" began from other weights, so it cannot be repeated.')
    base, used = run.config, set()
    run.dataset()
    for other in all_runs():
        with suppress(GlassnetError):
            if other.config.model_copy(update={"seed": base.seed}) == base:
                used.add(other.config.seed)
    free = [seed for seed in range(min(count, MOST_TRIALS) + len(used)) if seed not in used]
    return _store(run.name[:150], base, {"seed": tuple(free[:count])}, "grid", count, False, "")


def _store(
    name: str, base: RunConfig, space: Space, method: Method, trials: int, prune: bool, address: str
) -> Sweep:
    if not 1 <= trials <= MOST_TRIALS:
        raise GlassnetError(f"A sweep has 1 to {MOST_TRIALS} trials, not {trials}.")
    base = with_source_id(base)
    for setting, values in space.items():
        for position in range(len(values)):
            spaces.configure(base, space, {setting: position})
    largest = spaces.configure(base, space, dict.fromkeys(space, -1))
    checked_network(largest, load_dataset(base.dataset).info)
    if "width" in space:  # small layers round to the same sizes
        distinct = {spaces.widened(base.layers, factor): factor for factor in space["width"]}
        space = space | {"width": tuple(distinct.values())}
    space = spaces.coarsened(space, trials) if method == "grid" else space
    if "seed" not in space:
        taken = [run.name for run in all_runs()] + [sweep.plan.name for sweep in list_sweeps()]
        taken = [text.partition(" #")[0] for text in taken]
        names = (f"{name}-sweep-{n}" for n in range(1, len(taken) + 2))
        name = next(free for free in names if free not in taken)
    plan = SweepPlan(
        name=name, base=base, space=space, method=method, prune=prune, scheduler=address.strip(),
        trials=min(trials, spaces.size(space)),
    )  # fmt: skip
    folder = home() / "sweeps" / new_folder().name
    with atomic_folder(folder) as scratch:
        write_json(scratch / "sweep.json", plan)
    return Sweep(folder)


def list_sweeps() -> list[Sweep]:
    """Those that open, newest first."""
    found = []
    for folder in sorted((home() / "sweeps").glob("[!.]*/"), reverse=True):
        with suppress(GlassnetError):
            _ = Sweep(folder).plan
            found.append(Sweep(folder))
    return found


def find_sweep(id_or_name: str) -> Sweep:
    for sweep in list_sweeps():
        if id_or_name in (sweep.id, sweep.plan.name):
            return sweep
    raise GlassnetError(f'There is no sweep "{id_or_name}".')
