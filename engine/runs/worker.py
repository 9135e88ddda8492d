"""Trains a stored run, obeying its requests."""

import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from math import inf
from pathlib import Path
from time import perf_counter

from ..errors import GlassnetError
from ..system.files import remove
from ..system.processes import step_back, when_parent_ends
from ..training.model import weights_digest
from ..training.progress import State, Status
from ..training.trainer import DivergedError, Trainer
from . import locks
from .checkpoints import Checkpointer
from .run import Run
from .state import (
    LEAVING_SECONDS,
    Request,
    amend,
    asked_halt,
    begin,
    claim,
    commit,
    drop_snapshots_after,
    fail,
    publish,
    requests,
    room_to_fail,
    save_config,
    withdraw,
)
from .unfreezing import comparison

PROBE_SECONDS, CHECKPOINT_SECONDS = 0.45, 0.25
PROBE_SHARE, LONGEST_PAUSE = 0.03, 2.0
"""Probes of a slow network are spaced to take this share of the time, up to so many seconds."""
FEWEST_POINTS = 20
CHEAP_BYTES = 4_000_000
"""Each point has a snapshot, so those of a larger network are further apart."""
Watcher = Callable[[State], object]


class _HaltedError(Exception):
    """Carries the status to halt with, out of work that comes before the first step."""


def train(
    run: Run,
    *,
    more_epochs: int | None = None,
    learning_rate: float | None = None,
    one_epoch: bool = False,
    cores: int | None = None,
    queue: bool = True,
    watch: Watcher = lambda state: None,
) -> State:
    """Trains or resumes in this process, until the run ends or is halted. `watch` hears how.

    What cannot begin raises GlassnetError, and leaves the run as it was.
    """
    request = Request(more_epochs=more_epochs, learning_rate=learning_rate)
    with claim(run, locks.LAUNCH), claim(run):
        begin(run, request)
        return _serve(run, one_epoch, cores, queue, watch)


def _serve(run: Run, one_epoch: bool, cores: int | None, queue: bool, watch: Watcher) -> State:
    def give_up() -> bool:
        watch(run.state())
        return bool(asked_halt(run))

    try:
        with room_to_fail(run), locks.turn_to_train(give_up, run.id) if queue else nullcontext():
            if not queue:
                watch(run.state())
            if (halt := asked_halt(run)) and withdraw(run):
                return run.state()
            state = _conclude(run, *((halt, "") if halt else _train(run, one_epoch, cores, watch)))
    except Exception as error:
        return fail(run, error)
    commit(run)
    return state


def _train(run: Run, one_epoch: bool, cores: int | None, watch: Watcher) -> tuple[Status, str]:
    saved, extra = run.checkpoint(), run.extra_examples()
    weights = run.snapshot(saved.step)["weights"] if saved else run.start_weights()
    told = -PROBE_SECONDS

    def on_features(done: float) -> None:
        nonlocal told
        if perf_counter() - told > PROBE_SECONDS / 2:
            told = perf_counter()
            if halt := asked_halt(run):
                raise _HaltedError(halt)
            watch(amend(run, status="running", features_done=done))

    try:
        with Trainer(
            run.config,
            run.dataset(),
            cores=cores,
            weights=weights,
            extra=extra,
            plain=run.record.plain,
            on_features=on_features,
        ) as trainer:
            checkpointer = Checkpointer(run, trainer)
            try:
                return _loop(checkpointer, one_epoch, watch)
            except DivergedError:
                checkpointer.write_held()
                raise
    except DivergedError as error:
        return "diverged", str(error)
    except _HaltedError as halted:
        return halted.args[0], ""


def _loop(checkpointer: Checkpointer, one_epoch: bool, watch: Watcher) -> tuple[Status, str]:
    run, trainer = checkpointer.run, checkpointer.trainer
    first = trainer.progress
    began = probed = perf_counter()
    probed_step, written, pause = first.step, -inf, PROBE_SECONDS
    spacing = 1 + trainer.unfrozen.nbytes // CHEAP_BYTES
    while True:
        with trainer.timed():
            halt = _obey(checkpointer)
        at = trainer.progress
        if trainer.finished:
            checkpointer.write_held()
            early = f"Stopped early: nothing beat epoch {at.peak[0] if at.peak else at.best_epoch}."
            return "finished", early if at.epoch < trainer.config.total_epochs else ""
        if halt or (one_epoch and at.epoch > first.epoch):
            if at.step > probed_step:
                checkpointer.record(trainer.probe())
            checkpointer.checkpoint()
            return halt or "paused", ""

        trainer.train_round()
        step, total = trainer.progress.step, trainer.config.total_epochs * at.steps_per_epoch
        waited = ((trained := perf_counter()) - probed) / pause
        due = max(waited, (step - probed_step) * FEWEST_POINTS / total) >= spacing
        if trainer.epoch_is_over or due or at.step == 0:
            point = trainer.end_epoch() if trainer.epoch_is_over else trainer.probe()
            probed, probed_step = perf_counter(), step
            if not point.whole:
                pause = min(max((probed - trained) / PROBE_SHARE, PROBE_SECONDS), LONGEST_PAUSE)
            with trainer.timed():
                checkpointer.record(point)
                if point.whole:
                    checkpointer.hold()
                if checkpointer.held:
                    if probed - written < CHECKPOINT_SECONDS:
                        continue
                    checkpointer.write_held()
                    written = probed
                left = (probed - began) / (step - first.step) * (total - step)
                watch(publish(run, trainer.progress, status="running", seconds_left=left))


def _obey(checkpointer: Checkpointer) -> Status | None:
    """Applies the waiting changes, and returns the status to halt with, if one is asked for."""
    run, trainer = checkpointer.run, checkpointer.trainer
    for path, request in requests(run).items():
        if request.halt:
            continue
        if request.learning_rate:
            trainer.set_learning_rate(request.learning_rate)
        if request.more_epochs:
            trainer.extend(request.more_epochs)
        remove(path)  # first, so that no kill can have it carried out twice
        save_config(run, trainer.config)
    return asked_halt(run)


def _conclude(run: Run, status: Status, message: str) -> State:
    """Goes back to the last checkpoint, and scores the test set unless the run is only paused."""
    saved = run.checkpoint()
    if saved is None:
        return amend(run, status=status, message=message, model_step=None, features_done=None)
    if status == "diverged":
        message += f" Epoch {saved.best_epoch} is kept." if saved.best_epoch else ""
    step = saved.step if saved.best_step is None else saved.best_step
    digest = weights_digest(run.snapshot(step)["weights"])
    told = {"status": status, "message": message, "weights_digest": digest}
    # A halt shows at once. A run that ends by itself shows as running until it has its score.
    halted = status in ("paused", "stopped")
    state = publish(run, saved, **(told if halted else {"status": "running"}))
    drop_snapshots_after(run, saved.step)
    if status == "paused":
        return state
    try:
        dataset = run.dataset()
    except GlassnetError as error:  # the training itself is whole
        told["message"] = f"{message} It has no test score. {error}".strip()
        return publish(run, saved, **told)
    told["message"] = f"{message} {comparison(run)}".strip()
    return publish(run, saved, **told, test_accuracy=run.model().accuracy(dataset, dataset.test))


def main(folder: str, task: str, cores: str, queue: str) -> None:
    """The worker process that `control.start` launches."""
    when_parent_ends()
    step_back()  # the page answers first; training gets all that is left
    run = Run(Path(folder))
    with suppress(GlassnetError, OSError), locks.lock(run.id).acquire(LEAVING_SECONDS):
        _serve(run, task == "epoch", int(cores) or None, queue == "queue", lambda state: None)


if __name__ == "__main__":
    main(*sys.argv[1:])
