"""Starting and steering a run from any process.

Only a run's owner writes its progress. Everyone else leaves requests in its folder, which the
owner reads between rounds, or when it next starts.
"""

import subprocess
import threading
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, Timeout
from pydantic import BaseModel

from ..errors import GlassnetError
from ..system.files import read_json, write_json
from ..system.processes import start_child
from . import locks
from .run import Run


class Request(BaseModel, frozen=True):
    halt: Literal["paused", "stopped"] | None = None
    learning_rate: float | None = None
    more_epochs: int | None = None


def start(run: Run, *, one_epoch: bool = False, cores: int = 0, queue: bool = True) -> None:
    """Trains, or resumes, in a worker process that lasts no longer than this process."""
    _launch(run, "epoch" if one_epoch else "all", str(cores), "queue" if queue else "now")


def pause(run: Run) -> None:
    """Saves a checkpoint and gives up the cores."""
    _ask(run, Request(halt="paused"))


def stop(run: Run) -> None:
    """Ends the run where it is, or takes it out of the queue, and scores it on the test set."""
    if run.busy and run.state().active:
        _ask(run, Request(halt="stopped"))
    elif run.state().status in ("paused", "interrupted"):
        _launch(run, "stop", "0", "now")


def set_learning_rate(run: Run, rate: float) -> None:
    run.config.replace(learning_rate=rate)
    _ask(run, Request(learning_rate=rate))


def add_epochs(run: Run, epochs: int) -> None:
    """They begin a new cycle of the schedule. A run that is not training needs `start` next."""
    run.config.replace(epochs=epochs)
    _ask(run, Request(more_epochs=epochs))


def wait(run: Run) -> None:
    """Returns when no worker has the run."""
    while run.busy:
        time.sleep(locks.POLL_SECONDS)


def requests(run: Run) -> dict[Path, Request]:
    """Those not yet carried out, oldest first."""
    found = {}
    for path in sorted(run.folder.glob("request-*.json")):
        with suppress(GlassnetError):
            found[path] = read_json(path, Request, "A request")
    return found


def claim(run: Run, name: str = "", patience: float = 0.5) -> AbstractContextManager[BaseFileLock]:
    """Makes this process the run's one writer, for a `with` block."""
    try:
        return locks.lock(run.id + name).acquire(timeout=patience)
    except Timeout:
        raise GlassnetError(f'"{run.name}" is already training.') from None


def enqueue(run: Run) -> None:
    """For the owner: shows the run as waiting, and drops halts meant for an earlier worker."""
    for path, request in requests(run).items():
        if request.halt:
            path.unlink(missing_ok=True)
    changes = {"status": "queued", "message": ""}
    write_json(run.folder / "state.json", run.state().model_copy(update=changes))


def _ask(run: Run, request: Request) -> None:
    write_json(run.folder / f"request-{time.time_ns():020}.json", request)


def _launch(run: Run, *arguments: str) -> None:
    # The launch lock stands for the worker while Python starts, until it can take its own.
    patience = 0.5 if run.state().active else 30  # a worker that has just halted is still leaving
    launching = claim(run, "-launch", patience).__enter__()
    try:
        with claim(run, patience=patience):
            enqueue(run)
        worker = start_child(
            "runs.worker", str(run.folder), *arguments, apart=True, stdout=subprocess.DEVNULL
        )
    except BaseException:
        launching.release()
        raise

    def see_off() -> None:
        worker.wait()
        launching.release()
        assert worker.stdin
        worker.stdin.close()

    threading.Thread(target=see_off, daemon=True).start()
