"""Running a sweep: it hands trials out, prunes them, and starts again those that crash."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing, suppress
from typing import Any, NamedTuple

from filelock import Timeout

from ..data.catalog import outline
from ..errors import GlassnetError, describe
from ..fast.parallel.plan import training_bytes
from ..runs import control, locks
from ..runs.run import Run
from ..runs.state import amend, claim
from ..runs.store import create_run, delete_run
from ..system.files import remove, remove_folder
from ..system.machine import usable_cores, usable_memory
from ..training.config import RunConfig
from .dask_client import Cluster, ClusterError
from .process_pool import ProcessPool
from .space import configure
from .sweep import PRUNED, Sweep, SweepPlan, Trial

POLL_SECONDS = 0.15
MOST_CRASHES = 3
PROCESS_BYTES = 150e6
WORTH_WIDENING_SECONDS = 2.0
Listener = Callable[[Run], object]


def run_sweep(sweep: Sweep, ended: Listener = lambda run: None) -> None:
    """Runs or resumes the sweep until it is done or stopped. `ended` hears of each trial."""
    with _claim(sweep):
        _run(sweep, ended)


def start(sweep: Sweep) -> None:
    """The same in the background, for as long as this process lasts. See `Sweep.fault`."""
    claimed = _claim(sweep)

    def run() -> None:
        with claimed:
            try:
                _run(sweep, lambda run: None)
            except Exception as error:
                with suppress(OSError):
                    (sweep.folder / "fault.txt").write_text(describe(error), "utf-8", "replace")

    threading.Thread(target=run, daemon=True).start()


def stop(sweep: Sweep) -> None:
    """Pauses the trials that are training, and starts no more."""
    (sweep.folder / "stop").touch()


def delete_sweep(sweep: Sweep, *, with_trials: bool) -> None:
    with suppress(FileNotFoundError):
        stop(sweep)
        with locks.lock(sweep.lock_name):
            for trial in sweep.trials() if with_trials else []:
                delete_run(trial.run)
            remove_folder(sweep.folder)
    locks.forget(sweep.lock_name)


def _claim(sweep: Sweep) -> AbstractContextManager[Any]:
    try:
        claimed = locks.lock(sweep.lock_name).acquire(timeout=0.5)
    except Timeout:
        raise GlassnetError(f'"{sweep.plan.name}" is already running.') from None
    for name in ("stop", "fault.txt"):
        remove(sweep.folder / name)
    return claimed


def _run(sweep: Sweep, ended: Listener) -> None:
    plan, stopping = sweep.plan, (sweep.folder / "stop").exists
    if plan.scheduler:
        with closing(Cluster(plan.scheduler)) as cluster:
            Runner(sweep, cluster.train, ended).run(cluster.slots, cores=0)
        return
    with locks.turn_to_train(stopping, f"the sweep {plan.name}"), closing(ProcessPool()) as pool:
        if not stopping():
            slots = _local_slots(plan)
            pool.warm_up(slots)
            Runner(sweep, pool.train, ended).run(lambda: slots, usable_cores())


def _local_slots(plan: SweepPlan) -> int:
    """A trial for each core, if memory allows."""
    largest = configure(plan.base, plan.space, dict.fromkeys(plan.space, -1))
    network = largest.network(*outline(largest.dataset))
    fitting = usable_memory() // (training_bytes(network, largest.batch_size, 1) + PROCESS_BYTES)
    return max(min(usable_cores(), plan.trials, int(fitting)), 1)


class Assignment(NamedTuple):
    run: Run
    cores: int


class Runner:
    def __init__(self, sweep: Sweep, train: Callable[[Run, int], None], ended: Listener) -> None:
        from .search import Search

        self.sweep, self.plan, self.train, self.ended = sweep, sweep.plan, train, ended
        trials = sweep.trials()
        self.search, self.made = Search(self.plan, len(trials)), len(trials)
        if sweep.is_done(trials):  # trials that have since been deleted are not made again
            self.made = self.plan.trials
        self.names = {trial.run.name for trial in trials}
        for trial in trials:
            self.search.adopt(trial.config)
            if trial.ended:
                self.search.tell(trial.run)
                ended(trial.run)
        self.waiting = [trial.run for trial in trials if not trial.ended]
        self.jobs: dict[Future[None], Assignment] = {}
        self.crashes: Counter[Run] = Counter()
        self.pruned: set[Run] = set()
        self.widening: set[Run] = set()

    def run(self, slots: Callable[[], int], cores: int) -> None:
        """`cores` are those of this computer to share out, if the trials run on it."""
        try:
            while not (self.sweep.folder / "stop").exists():
                left = len(self.jobs) + len(self.waiting) + max(self.plan.trials - self.made, 0)
                if not left:
                    if all(trial.ended for trial in self.sweep.trials()):
                        self.sweep.mark_done()
                    break
                at_once = min(slots(), left)
                share = max(cores // at_once, 1)
                while len(self.jobs) < at_once and (run := self._next()):
                    self._launch(Assignment(run, share))
                self._collect()
                for job in self.jobs.values():
                    with suppress(GlassnetError, FileNotFoundError):  # it has been deleted
                        self._steer(job, share)
        finally:
            while self.jobs:
                for job in self.jobs.values():
                    with suppress(GlassnetError, OSError):
                        control.pause(job.run)  # again and again: a starting run drops it
                with suppress(ClusterError):
                    self._collect()

    def _launch(self, job: Assignment) -> None:
        """Not an executor: Python would wait for its threads, and so for the trials, on exit."""
        future: Future[None] = Future()

        def train() -> None:
            try:
                self.train(*job)
                future.set_result(None)
            except Exception as error:
                future.set_exception(error)

        self.jobs[future] = job
        threading.Thread(target=train, daemon=True).start()

    def _next(self) -> Run | None:
        if self.waiting:
            return self.waiting.pop(0)
        config = self.search.propose() if self.made < self.plan.trials else None
        if config is None:
            self.made = self.plan.trials
            return None
        self.made += 1
        return create_run(config, self._name(config), group=self.sweep.id)

    def _name(self, config: RunConfig) -> str:
        if "seed" in self.plan.space:
            return f"{self.plan.name} seed {config.seed}"
        names = (f"{self.plan.name} #{n}" for n in range(1, len(self.names) + 2))
        self.names.add(name := next(name for name in names if name not in self.names))
        return name

    def _steer(self, job: Assignment, share: int) -> None:
        state = job.run.state()
        if state.status != "running" or job.run in self.pruned | self.widening:
            return
        if self.search.hopeless(job.run):
            self.pruned.add(job.run)
            control.stop(job.run)
        elif share > job.cores and (state.seconds_left or 0) > WORTH_WIDENING_SECONDS:
            self.widening.add(job.run)  # it resumes with the cores that have come free
            control.pause(job.run)

    def _collect(self) -> None:
        for future in wait(self.jobs, POLL_SECONDS, FIRST_COMPLETED).done:
            run, error = self.jobs.pop(future).run, future.exception()
            if isinstance(error, ClusterError):
                raise error
            with suppress(GlassnetError, FileNotFoundError):  # deleted, or taken over by its user
                self._settle(run, error)

    def _settle(self, run: Run, error: BaseException | None) -> None:
        trial, widened = Trial(run, run.config, run.state()), run in self.widening
        self.widening.discard(run)
        if not trial.ended and (error or trial.status == "interrupted"):
            self.crashes[run] += 1
            if self.crashes[run] < MOST_CRASHES:
                self.pruned.discard(run)
                self.waiting.append(run)
                return
            reason = str(error or trial.state.message)
            _amend(run, status="failed", message=f"It crashed {MOST_CRASHES} times. {reason}")
        elif not trial.ended:
            self.waiting += [run] if widened else []  # else it was paused on purpose
            return
        elif trial.status == "stopped" and run in self.pruned:
            _amend(run, message=PRUNED)
        self.search.tell(run)
        self.ended(run)


def _amend(run: Run, **changes: str) -> None:
    with claim(run):
        amend(run, **changes)
