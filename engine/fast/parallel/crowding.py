"""How many of a team's members can have a core, while other people train on the same machine.

Members go in step, so a team with more members than cores spends its share on waiting.
"""

import os
import sys
from time import monotonic

import psutil

WINDOW_SECONDS = 0.5
ENOUGH = 0.6
"""With this much of a core for each, the whole team works: a busy browser must not shrink it."""


class Crowding:
    """Measures the time that other programs take of our cores. Only on Linux, where hubs run."""

    def __init__(self, children: list[int]) -> None:
        """`children` has the process id of each member but the leader."""
        self._processes = [os.getpid(), *children]
        self._cores = len(self._processes)
        self._since, self._taken = 0.0, 0.0

    def cores(self) -> int:
        """As many as were left for the team in the last window."""
        now, members = monotonic(), len(self._processes)
        if sys.platform == "linux" and members > 1 and now - self._since > WINDOW_SECONDS:
            allowed = os.sched_getaffinity(0)
            taken = seconds_taken(allowed, self._processes)
            if self._since:
                free = len(allowed) - (taken - self._taken) / (now - self._since)
                self._cores = members if free > ENOUGH * members else max(round(free), 1)
            self._since, self._taken = now, taken
        return self._cores


def seconds_taken(cores: set[int], ours: list[int]) -> float:
    """Of those cores so far, by all processes but ours."""
    times = psutil.cpu_times(percpu=True)
    busy = sum(t.user + t.nice + t.system for core, t in enumerate(times) if core in cores)
    return float(busy - sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in ours))
