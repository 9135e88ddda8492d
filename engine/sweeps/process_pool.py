"""Long-lived processes that train one run after another, so that short trials start at once."""

import json
import os
import queue
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from time import perf_counter

from ..data.dataset import Dataset, read_dataset
from ..errors import GlassnetError, describe
from ..runs import control, worker
from ..runs.run import Run
from ..system.files import keep_standard_output
from ..system.processes import pipe_from_parent, start_child
from ..training.progress import State


class ProcessPool:
    """Safe to share between threads. It has as many processes as were ever in use at once."""

    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[bytes]] = []

    def warm_up(self, count: int) -> None:
        self._idle += [self._start() for _ in range(count)]

    def train(self, run: Run, cores: int, dataset: str = "", seconds: float = inf) -> None:
        """Returns when the run ends, is halted or has had its `seconds`.

        `dataset` is a folder to read the pictures from. A crash raises ChildProcessError.
        """
        try:
            child = self._idle.pop()
        except IndexError:
            child = self._start()
        assert child.stdin and child.stdout
        answer = b""
        with suppress(OSError):
            child.stdin.write(
                f"{json.dumps([str(run.folder), cores, dataset, seconds])}\n".encode()
            )
            answer = child.stdout.readline()
        fault = json.loads(answer) if answer else "Its process ended without warning."
        if fault:
            _end(child)
            raise ChildProcessError(fault)
        self._idle.append(child)

    def close(self) -> None:
        while self._idle:
            _end(self._idle.pop())

    def _start(self) -> "subprocess.Popen[bytes]":
        return start_child("sweeps.process_pool", stdout=subprocess.PIPE)


def _end(child: "subprocess.Popen[bytes]") -> None:
    with child:
        child.kill()


@dataclass(frozen=True)
class RemoteRun(Run):
    """A run away from home, with a copy of its pictures."""

    pictures: Path

    def dataset(self) -> Dataset:
        return read_dataset(self.pictures)


def _train(folder: str, cores: int, dataset: str, seconds: float) -> str:
    run = RemoteRun(Path(folder), Path(dataset)) if dataset else Run(Path(folder))
    deadline = perf_counter() + seconds

    def watch(state: State) -> None:
        if state.status == "running" and perf_counter() > deadline:
            control.pause(run)

    try:
        worker.train(run, cores=cores, queue=False, watch=watch)
    except (GlassnetError, OSError) as error:
        return describe(error)
    return ""


def main() -> None:
    """Takes an order a line, and answers each with the reason why it could not begin, if any."""
    os.environ["GLASSNET_CORES"] = "1"  # for scoring the test set; an order says how many train
    answers = keep_standard_output()
    orders: queue.Queue[bytes] = queue.Queue()
    pipe = os.fdopen(pipe_from_parent(), "rb")

    def listen() -> None:
        for line in pipe:
            orders.put(line)
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        print(json.dumps(_train(*json.loads(orders.get()))), file=answers, flush=True)


if __name__ == "__main__":
    main()
