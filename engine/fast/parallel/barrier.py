"""Where the members of a team wait for each other."""

import os
import sys
from contextlib import suppress
from functools import partial
from time import perf_counter, sleep

from ...errors import GlassnetError
from ...nn.layer import Array

ARRIVED, FAILED = b".", b"!"
LONGEST_REPORT = 500
SPIN_SECONDS = 0.002
give_way = partial(sleep, 0) if sys.platform == "win32" else os.sched_yield
"""On a busy machine, the process being waited for may need this very core."""


def report_failure(pipe: int, cause: str) -> None:
    """A member's last words, which the leader's next `wait` raises."""
    os.write(pipe, FAILED + cause.encode(errors="replace")[:LONGEST_REPORT])


class Barrier:
    """Nobody returns from `wait` until everybody has called it.

    Members send a byte to the leader (rank 0), who answers once all have. The pipes make each
    process's writes visible to the others, and report a death as EOFError. Sleeping on a pipe
    costs a tenth of a small step, so a waiter first watches a counter that says the byte is there.
    """

    def __init__(self, rank: int, counters: Array, pipes: dict[int, tuple[int, int]]) -> None:
        """`pipes` maps another's rank to the descriptors for reading from and writing to it.

        A member's row of `counters` has the bytes sent each way, a cache line apart.
        """
        self._leads, self._counters = rank == 0, counters.reshape(-1).data
        self._links = []
        for other, (reading, writing) in pipes.items():
            up = (rank or other) * counters.shape[1]
            down = up + counters.shape[1] // 2
            self._links.append((reading, writing, *((down, up) if self._leads else (up, down))))
        self._present = self._links

    def call(self, members: int) -> None:
        """For the leader: from now on only the first `members` take part. The others sleep."""
        self._present = self._links[: members - 1]

    def wait(self) -> None:
        if self._leads:
            self._listen()
            self._speak()
        else:
            self._speak()
            self._listen()

    def _speak(self) -> None:
        for _, writing, said, _ in self._present:
            with suppress(OSError):  # listening will tell why it has gone
                os.write(writing, ARRIVED)
            self._counters[said] += 1

    def _listen(self) -> None:
        deadline = perf_counter() + SPIN_SECONDS
        for reading, _, said, told in self._present:
            due = self._counters[said] + self._leads
            while self._counters[told] < due and perf_counter() < deadline:
                give_way()
            if (heard := os.read(reading, 1)) == FAILED:
                cause = os.read(reading, LONGEST_REPORT).decode(errors="replace")
                raise GlassnetError(f"A training process failed. {cause}")
            if not heard:
                raise EOFError
