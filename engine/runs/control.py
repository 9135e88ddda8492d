"""Starting and steering a run from any process."""

import subprocess
import threading
import time
from contextlib import ExitStack

from ..system.processes import start_child
from . import locks
from .prints import relay
from .run import Run
from .state import Request, ask, begin, claim, roll_back


def start(
    run: Run,
    *,
    more_epochs: int | None = None,
    one_epoch: bool = False,
    cores: int = 0,
    queue: bool = True,
) -> None:
    """Trains, or resumes, in a worker process that lasts no longer than this process."""
    _launch(run, Request(more_epochs=more_epochs), one_epoch, cores, queue)


def pause(run: Run) -> None:
    """Saves a checkpoint and gives up the cores."""
    ask(run, Request(halt="paused"))


def stop(run: Run) -> None:
    """Ends the run where it is, or takes it out of the queue, and scores it on the test set."""
    if (state := run.state()).active:
        ask(run, Request(halt="stopped"))
    elif state.status in ("paused", "interrupted"):
        _launch(run, Request(halt="stopped"), one_epoch=False, cores=0, queue=False)


def set_learning_rate(run: Run, rate: float) -> None:
    ask(run, Request(learning_rate=rate))


def add_epochs(run: Run, epochs: int) -> None:
    """They begin a new cycle of the schedule. To add and start as one step, use `start`."""
    ask(run, Request(more_epochs=epochs))


def wait(run: Run) -> None:
    """Returns when no worker has the run."""
    while run.busy:
        time.sleep(locks.POLL_SECONDS)


def waiting_for(run: Run) -> str:
    """What a queued run is waiting for, in words, or nothing if it is only starting up."""
    holder = locks.holder_of_cores()
    if holder is None or holder == run.id:
        return ""
    other = Run(run.folder.parent / holder)
    return f'"{other.name}"' if holder and other.exists else holder or "other training"


def _launch(run: Run, request: Request, one_epoch: bool, cores: int, queue: bool) -> None:
    arguments = ("epoch" if one_epoch else "all", str(cores), "queue" if queue else "now")
    with ExitStack() as stack:
        # The launch lock stands for the worker while Python starts, until it can take its own.
        stack.enter_context(claim(run, locks.LAUNCH))
        with claim(run):
            begin(run, request)
            try:
                worker = start_child(
                    "runs.worker", str(run.folder), *arguments, apart=True, stdout=subprocess.PIPE
                )
            except BaseException:
                roll_back(run)
                raise
        launching = stack.pop_all()

    def see_off() -> None:
        with launching:
            worker.wait()
        assert worker.stdin
        worker.stdin.close()

    threading.Thread(target=relay, args=(worker.stdout, run), daemon=True).start()
    threading.Thread(target=see_off, daemon=True).start()
