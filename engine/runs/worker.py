"""Trains a stored run, obeying its requests."""

import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from time import perf_counter

from ..errors import GlassnetError, describe
from ..nn.loss import score
from ..system.files import write_json
from ..system.processes import step_back, when_parent_ends
from ..training.model import weights_digest
from ..training.progress import State, Status
from ..training.trainer import DivergedError, Trainer
from . import control, locks
from .checkpoints import Recorder, drop_snapshots_after, last_checkpoint, publish
from .run import Run

PROBE_SECONDS = 0.45
FEWEST_POINTS = 20
Watcher = Callable[[State], object]


def train(
    run: Run,
    *,
    one_epoch: bool = False,
    cores: int | None = None,
    queue: bool = True,
    watch: Watcher = lambda state: None,
) -> State:
    """Trains or resumes in this process, until the run ends or is halted. `watch` hears how."""
    with control.claim(run, patience=0.5 if run.state().active else 30):
        control.enqueue(run)
        return _serve(run, one_epoch, cores, queue, watch)


def _serve(run: Run, one_epoch: bool, cores: int | None, queue: bool, watch: Watcher) -> State:
    reserve = run.folder / "reserve"  # freed to make room for saying that the disk is full
    try:
        reserve.write_bytes(bytes(16_384))
        watch(run.state())
        with locks.turn_to_train(lambda: bool(_halt(run))) if queue else nullcontext():
            if halt := _halt(run):
                return _conclude(run, halt, "")
            return _conclude(run, *_train(run, one_epoch, cores, watch))
    except Exception as error:
        reserve.unlink(missing_ok=True)
        message = str(error) if isinstance(error, ChildProcessError) else describe(error)
        status = "interrupted" if isinstance(error, ChildProcessError) else "failed"
        state = run.state().model_copy(update={"status": status, "message": message})
        with suppress(OSError):
            write_json(run.folder / "state.json", state)
        return state
    finally:
        reserve.unlink(missing_ok=True)


def _halt(run: Run) -> Status | None:
    halts = [request.halt for request in control.requests(run).values() if request.halt]
    return max(halts, default=None)  # "stopped" outranks "paused"


def _train(run: Run, one_epoch: bool, cores: int | None, watch: Watcher) -> tuple[Status, str]:
    weights, extra = run.start_weights(), run.extra_examples()
    try:
        with Trainer(
            run.config, run.dataset(), cores=cores, weights=weights, extra=extra
        ) as trainer:
            return _loop(Recorder(run, trainer), one_epoch, watch)
    except DivergedError as error:
        return "diverged", str(error)


def _loop(recorder: Recorder, one_epoch: bool, watch: Watcher) -> tuple[Status, str]:
    run, trainer = recorder.run, recorder.trainer
    first = trainer.progress
    began = probed = perf_counter()
    probed_step = first.step
    while True:
        with trainer.timed():
            halt = _obey(recorder)
        at = trainer.progress
        if trainer.finished:
            early = f"Stopped early: nothing beat epoch {at.best_epoch}."
            return "finished", early if at.epoch < trainer.config.total_epochs else ""
        if halt or (one_epoch and at.epoch > first.epoch):
            if at.step > probed_step:
                recorder.record(trainer.probe())
            recorder.checkpoint()
            return halt or "paused", ""

        trainer.train_round()
        step, total = trainer.progress.step, trainer.config.total_epochs * at.steps_per_epoch
        due = perf_counter() - probed > PROBE_SECONDS or step - probed_step >= total / FEWEST_POINTS
        if trainer.epoch_is_over or due or at.step == 0:
            point = trainer.end_epoch() if trainer.epoch_is_over else trainer.probe()
            probed, probed_step = perf_counter(), step
            with trainer.timed():
                recorder.record(point)
                if point.whole:
                    recorder.checkpoint()
                left = (probed - began) / (step - first.step) * (total - step)
                watch(publish(run, trainer.progress, status="running", seconds_left=left))


def _obey(recorder: Recorder) -> Status | None:
    """Applies the waiting changes, and returns the status to halt with, if one is asked for."""
    requests = control.requests(recorder.run)
    for path, request in requests.items():
        if request.learning_rate:
            recorder.trainer.set_learning_rate(request.learning_rate)
        if request.more_epochs:
            recorder.trainer.extend(request.more_epochs)
        if not request.halt:
            recorder.save_config()
            path.unlink(missing_ok=True)
    return _halt(recorder.run) if requests else None


def _conclude(run: Run, status: Status, message: str) -> State:
    """Goes back to the last checkpoint, and scores the test set unless the run is only paused."""
    saved = last_checkpoint(run)
    if saved is None:
        return publish(run, run.state(), status=status, message=message, model_step=None)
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
    dataset, model = run.dataset(), run.model()
    accuracy = None
    if len(dataset.test):
        accuracy = score(model.logits(dataset.images[dataset.test]), dataset.labels[dataset.test])[
            1
        ]
    return publish(run, saved, **told, test_accuracy=accuracy)


def main(folder: str, task: str, cores: str, queue: str) -> None:
    """The worker process that `control.start` launches."""
    when_parent_ends()
    step_back()  # the page answers first; training gets all that is left
    run = Run(Path(folder))
    with suppress(GlassnetError, OSError), control.claim(run, patience=5):  # or it was deleted
        if task == "stop":
            control.stop(run)
        _serve(run, task == "epoch", int(cores) or None, queue == "queue", lambda state: None)


if __name__ == "__main__":
    main(*sys.argv[1:])
