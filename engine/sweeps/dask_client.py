"""Training stored runs on a Dask cluster whose workers share no disk with this computer.

A trial travels in legs of a few seconds: its checkpoint goes out, and the next one comes back into
its folder here. So its curves grow live, and a worker that dies costs one leg, which Dask repeats.
"""

import hashlib
import logging
import re
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..data.dataset import write_dataset
from ..errors import GlassnetError, describe
from ..runs import control, locks, worker
from ..runs.run import Run
from ..runs.state import asked_halt, begin, claim, commit, requests, write_state
from ..system.files import atomic_file, remove
from ..training.progress import State

LEG_SECONDS = 3.0
PATIENCE_SECONDS = 10
TRAVELLING = re.compile(
    r"(run|state|request-\d+)\.json|curve\.bin|(checkpoint|start|extra|frozen|weights/\d+)\.npz"
)


def _remote() -> Callable[..., Any]:
    """Nested, so that it travels as code and not as the name of this module."""

    def call(function: str, *arguments: Any, dask_worker: Any = None) -> Any:
        from importlib import import_module, util

        from distributed import get_worker

        package = "glassnet.engine" if util.find_spec("glassnet") else "engine"
        visit = import_module(f"{package}.sweeps.dask_worker")
        return getattr(visit, function)(dask_worker or get_worker(), *arguments)

    return call


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise GlassnetError('A cluster needs Dask: pip install "dask[distributed]".') from None
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "10 GB"})
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # faults are reported below
        self.address = address
        try:
            self._client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError):
            raise GlassnetError(f"No Dask scheduler answers at {address}.") from None
        try:
            self._client.wait_for_workers(1, timeout=3 * PATIENCE_SECONDS)
        except TimeoutError:
            self.close()
            raise GlassnetError(f"The Dask scheduler at {address} has no workers.") from None

    def slots(self) -> int:
        """One trial for each thread of each worker."""
        try:
            return max(int(sum(self._client.nthreads().values())), 1)
        except Exception as error:
            raise self._lost() from error

    def close(self) -> None:
        with suppress(Exception):
            self._client.run(_remote(), "rest", on_error="ignore", callback_timeout=5)
        with suppress(Exception):
            self._client.close(timeout=5)

    def train(self, run: Run, cores: int) -> None:
        """Returns when the run ends or is halted, as `ProcessPool.train` does, on one core."""
        self._require_layers(run)
        with claim(run):
            begin(run)
            commit(run)  # each leg is a turn of its own, on the worker
            state = run.state().model_copy(update={"status": "running"})
            while state.status == "running":
                write_state(run, state)
                state = self._leg(run) or state.model_copy(update={"status": asked_halt(run)})
            stopped = state.status == "stopped"
            changes = {"status": "paused"} if stopped else {}
            write_state(run, state.model_copy(update=changes))
        if stopped:  # only the test set is left to score
            worker.train(run, queue=False, watch=lambda state: control.stop(run))

    def _require_layers(self, run: Run) -> None:
        """Code is never sent, so each worker needs its own copy of the user's layers."""
        if not (ours := run.record.layer_versions):
            return
        found = self._client.run(_remote(), "layers", [kind for kind, _ in ours])
        for address, theirs in found.items():
            if lacking := sorted(set(ours) - set(map(tuple, theirs))):
                raise ClusterError(
                    f'The Dask worker at {address} lacks your layer "{lacking[0][0]}". '
                    "Copy its file into that worker's GLASSNET_HOME/layers."
                )

    def _leg(self, run: Run) -> State | None:
        """Where the run is after it, or None if the run was halted first."""
        sent = _files_to_send(run)
        key = hashlib.sha256(run.record.dataset.model_dump_json().encode()).hexdigest()[:32]
        files = self._call(run, sent, key)
        while isinstance(files, str):
            self._send_dataset(run, key, files)
            files = self._call(run, sent, key, files)
        if files is None:
            return None
        state = State.model_validate_json(files.pop("state.json"))
        # The checkpoint comes after all that it names, as it does at home.
        for name in sorted(filter(TRAVELLING.fullmatch, files), key="checkpoint.npz".__eq__):
            if files[name] is not None and not name.startswith("request"):
                with atomic_file(run.folder / name) as file:
                    file.write(files[name])
        going_on = state.model_copy(update={"status": "running"})
        write_state(run, going_on)
        for name in sent.keys() - files.keys() - {"state.json"}:
            remove(run.folder / name)
        return going_on if state.status == "paused" else state

    def _call(self, run: Run, files: dict[str, bytes], key: str, prefer: str = "") -> Any:
        from distributed import KilledWorker

        place = {"workers": [prefer], "allow_other_workers": True} if prefer else {}
        if asked_halt(run):
            return None
        try:
            task = self._client.submit(
                _remote(), "leg", files, key, LEG_SECONDS, pure=False, **place
            )
            # A leg that is under way is worth waiting for. One with no worker may never end.
            due = time.monotonic() + 2 * LEG_SECONDS
            while not task.done():
                if time.monotonic() > due and asked_halt(run):
                    task.cancel()
                    return None
                time.sleep(locks.POLL_SECONDS)
            return task.result()
        except KilledWorker:
            raise ChildProcessError("The workers that trained this trial ended.") from None
        except ImportError as error:
            raise ClusterError(f"Install Glassnet on every Dask worker: {error}.") from None
        except (Exception, CancelledError) as error:
            if self._client.status != "running" or isinstance(error, CancelledError):
                raise self._lost() from error
            raise ChildProcessError(f"On a Dask worker: {_reason(error)}") from None

    def _send_dataset(self, run: Run, key: str, address: str) -> None:
        with TemporaryDirectory() as scratch:
            write_dataset(run.dataset(), folder := Path(scratch) / key)
            files = {path.name: path.read_bytes() for path in folder.iterdir()}
        try:
            self._client.run(_remote(), "keep_dataset", files, key, workers=[address])
        except Exception as error:
            raise ChildProcessError(f"The dataset did not reach {address}: {error}") from None

    def _lost(self) -> "ClusterError":
        return ClusterError(f"The Dask scheduler at {self.address} stopped answering.")


class ClusterError(GlassnetError):
    """No trial can run until the cluster is mended."""


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, ChildProcessError) else describe(error)


def _files_to_send(run: Run) -> dict[str, bytes]:
    """Snapshots that resuming does not read go empty: they only take part in the thinning."""
    saved = run.checkpoint()
    needed = {saved.step, saved.best_step} if saved else set()
    unread = {run.snapshot_path(step) for step in run.snapshots() if step not in needed}
    unread |= {path for path, request in requests(run).items() if request.halt}
    paths = {path.relative_to(run.folder).as_posix(): path for path in run.folder.rglob("*")}
    return {
        name: b"" if path in unread else path.read_bytes()
        for name, path in paths.items()
        if TRAVELLING.fullmatch(name)
    }
