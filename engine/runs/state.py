"""The one writer of a run's state.

Only a run's owner, who holds its lock, writes its state and settings. Everyone else leaves
requests in its folder, which the owner reads between rounds, or when it next starts.

A turn of training is a transaction. `begin` checks it and copies the files that it may change,
the first new checkpoint commits it, and `fail` before then puts the copies back.
"""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from filelock import BaseFileLock, Timeout
from pydantic import BaseModel

from ..errors import GlassnetError, describe
from ..system.files import atomic_file, next_name, read_json, remove, rename, write_json
from ..training.config import RunConfig
from ..training.progress import Progress, State
from ..training.trainer import checked_network
from . import locks
from .run import CURVE, Run, state_at

LEAVING_SECONDS = 30
"""How long a worker that has halted may take to let go of its run."""
UNDO = "undo-"
NO_FURTHER = "It could not be trained further."
Halt = Literal["paused", "stopped"]


class Request(BaseModel, frozen=True):
    halt: Halt | None = None
    learning_rate: float | None = None
    more_epochs: int | None = None


def ask(run: Run, request: Request) -> None:
    """Leaves a request for the run's present or next owner. A bad one raises GlassnetError."""
    _check(run, request)
    name = next_name("request", (path.stem for path in _request_paths(run)))
    write_json(run.folder / f"{name}.json", request)


def requests(run: Run) -> dict[Path, Request]:
    """Those not yet carried out, oldest first."""
    found = {}
    for path in _request_paths(run):
        with suppress(GlassnetError):
            found[path] = read_json(path, Request, "A request")
    return found


def asked_halt(run: Run) -> Halt | None:
    run.require()
    halts = [request.halt for request in requests(run).values() if request.halt]
    return max(halts, default=None)  # "stopped" outranks "paused"


def next_rate(run: Run) -> float:
    """The learning rate that the run's next step would use, before the schedule."""
    asked = [each.learning_rate for each in requests(run).values() if each.learning_rate]
    state = run.state()
    lag = state.steps_per_epoch if state.status == "running" else 0  # of the state, at most
    return asked[-1] if asked else _config_to_resume(run, state).rate_at(state.step + lag)


def claim(run: Run, name: str = "") -> AbstractContextManager[BaseFileLock]:
    """Makes this process the run's owner, for a `with` block. `name` is of a further lock."""
    deadline = time.monotonic() + LEAVING_SECONDS
    while True:
        try:
            return locks.lock(run.id + name).acquire(timeout=0.5)
        except Timeout:
            if run.state().active or time.monotonic() > deadline:
                raise GlassnetError(f'"{run.name}" is already training.') from None


def begin(run: Run, request: Request | None = None) -> None:
    """For the owner: puts the run in the queue, or raises and changes nothing.

    A request to halt needs no training, so it is granted even where training would be refused.
    """
    state, request = run.state(), request or Request()
    _check(run, request)
    if not request.halt:
        run.checkpoint()
        checked_network(run.config, run.dataset().info, run.record.plain)
    commit(run)
    try:
        for path in (run.folder / "run.json", *_request_paths(run)):
            with atomic_file(path.with_name(UNDO + path.name)) as file:
                file.write(path.read_bytes())
        write_json(run.folder / f"{UNDO}state.json", state)
    except OSError:
        commit(run)
        raise
    try:
        for path, earlier in requests(run).items():  # meant for a worker that has gone
            if earlier.halt or (earlier.more_epochs and request.more_epochs):
                remove(path)
        save_config(run, _config_to_resume(run, state))
        if request != Request():
            ask(run, request)
        amend(run, status="queued", message="")
    except BaseException:
        roll_back(run)
        raise


def withdraw(run: Run) -> bool:
    """For a run that leaves the queue untrained. Whether it had finished, and so is put back."""
    before = run.folder / f"{UNDO}state.json"
    finished = before.exists() and read_json(before, State, f"Run {run.id}").status == "finished"
    return finished and roll_back(run)


def commit(run: Run) -> None:
    """From here on, a failure keeps what this turn has done."""
    for path in run.folder.glob(f"{UNDO}*"):
        remove(path)


@contextmanager
def room_to_fail(run: Run) -> Iterator[None]:
    """Holds some of the disk during the block, so that there is room to say that it is full."""
    reserve = run.folder / "reserve"
    try:
        reserve.write_bytes(bytes(16_384))
        yield
    finally:
        remove(reserve)


def fail(run: Run, error: Exception) -> State:
    """Goes back to the last checkpoint, and gives the failure as a state.

    A run that had ended, and has gained nothing since, is stored as it was before.
    """
    run.require()
    crashed = isinstance(error, ChildProcessError)
    message = str(error) if crashed else describe(error)
    failure = {"status": "interrupted" if crashed else "failed", "message": message}
    undone = roll_back(run)
    state = run.state()
    with suppress(GlassnetError, OSError):
        if saved := run.checkpoint():
            drop_snapshots_after(run, saved.step)
            drop_curve_after(run, saved.step)
            state = state if undone and state.step == saved.step else state_at(saved)
        if undone and state.status in ("finished", "stopped", "diverged"):
            earlier = state.message.partition(NO_FURTHER)[0].strip()
            amend(run, message=f"{earlier} {NO_FURTHER} {message}".strip())
        else:
            write_state(run, state.model_copy(update=failure))
    return state.model_copy(update=failure)


def publish(run: Run, progress: Progress, **fields: Any) -> State:
    return write_state(run, state_at(progress, **fields))


def amend(run: Run, **fields: Any) -> State:
    return write_state(run, run.state().model_copy(update=fields))


def write_state(run: Run, state: State) -> State:
    write_json(run.folder / "state.json", state, durable=not state.active)
    return state


def save_config(run: Run, config: RunConfig) -> None:
    if config != run.config:
        write_json(run.folder / "run.json", run.record.model_copy(update={"config": config}))


def drop_snapshots_after(run: Run, step: int) -> None:
    for later in run.snapshots():
        if later > step:
            remove(run.snapshot_path(later))


def drop_curve_after(run: Run, step: int) -> None:
    kept = int((run.curve()["step"] <= step).sum())
    with (run.folder / "curve.bin").open("ab") as curve:
        curve.truncate(kept * CURVE.itemsize)


def _check(run: Run, request: Request) -> None:
    settings = {"learning_rate": request.learning_rate, "epochs": request.more_epochs}
    run.config.replace(**{name: value for name, value in settings.items() if value is not None})


def _config_to_resume(run: Run, state: State) -> RunConfig:
    """A diverged run goes on from its checkpoint, without the changes of rate that blew it up."""
    config = run.config
    if state.status != "diverged":
        return config
    return config.replace(rate_changes=[c for c in config.rate_changes if c[0] < state.step])


def roll_back(run: Run) -> bool:
    """Whether there was anything to undo. Renaming needs no room on the disk."""
    copies = sorted(run.folder.glob(f"{UNDO}*"))
    for path in _request_paths(run) if copies else []:
        remove(path)
    for path in copies:
        rename(path, path.with_name(path.name.removeprefix(UNDO)))
    return bool(copies)


def _request_paths(run: Run) -> list[Path]:
    return sorted(run.folder.glob("request-*.json"))
