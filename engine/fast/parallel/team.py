"""Training on several cores: one process for each, over shared memory.

Threads would spend small steps queueing for the interpreter lock.
"""

import pickle
import subprocess
import weakref

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from ...system.machine import one_blas_thread
from ...system.processes import start_child
from .barrier import Barrier
from .crowding import Crowding
from .job import Job
from .member import PREDICT, TRAIN, Member
from .shared_memory import SharedArrays


class Team:
    """This process leads, and works too. The number of cores changes the speed and nothing else."""

    def __init__(self, job: Job, cores: int) -> None:
        self.job = job
        members = self._members_for(cores)
        memory = SharedArrays(job.layout(members))
        children: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _dismiss, children)
        pipes = {}
        try:
            for rank in range(1, members):
                child = start_child(
                    "fast.parallel.member", stdout=subprocess.PIPE, pass_fds=memory.inherited
                )
                children.append(child)
                assert child.stdin and child.stdout
                child.stdin.write(pickle.dumps((job, memory.handle, rank, members)))
                pipes[rank] = (child.stdout.fileno(), child.stdin.fileno())
        finally:
            memory.close()
        shared, trainable = memory.arrays, job.network.trainable
        self._order, self._rates, self._logits = shared["order"], shared["rates"], shared["logits"]
        self.weights, self.moments = shared["weights"], shared["moments"][:, :trainable]
        self.images, self.labels = shared["images"], shared["labels"]
        self.last_step = shared["gradients"][0, :trainable]
        """What the latest update subtracted from the weights."""
        self._leader = Member(job, shared, Barrier(0, shared["counters"], pipes), 0, members)
        self._children, self._crowding = children, Crowding([child.pid for child in children])
        self._assembled = False

    def _members_for(self, cores: int) -> int:
        """The fewest that still finish a batch soonest."""
        lanes_each = -(-self.job.plan.lanes // cores)
        return -(-self.job.plan.lanes // lanes_each)

    def assemble(self) -> None:
        """Waits for the members to start. Until then the leader predicts alone, which is sooner."""
        if not self._assembled:
            self._carry_out(PREDICT, 0, 0)
            self._assembled = True

    def train(self, count: int, step: int, rates: Array) -> Array:
        """Trains on the first `count` of `images` and `labels`; returns the logits seen."""
        self._rates[: len(rates)] = rates
        return self._carry_out(TRAIN, count, step)

    def logits(self, images: Array, rows: Array) -> Array:
        """The network's output for images[rows]."""
        logits = np.empty((len(rows), self.job.network.classes), self.job.precision)
        alone = not self._assembled
        for start in range(0, len(rows), self.job.capacity):
            some = rows[start : start + self.job.capacity]
            images.take(some, axis=0, out=self.images[: len(some)], mode="clip")
            logits[start : start + len(some)] = self._carry_out(PREDICT, len(some), 0, alone)
        return logits

    def _carry_out(self, order: int, count: int, step: int, alone: bool = False) -> Array:
        if not self.close.alive:
            raise GlassnetError("This trainer is closed, or was interrupted in mid-step.")
        try:
            members = 1 if alone else self._members_for(self._crowding.cores())
            if not alone and any(c.poll() is not None for c in self._children[members - 1 :]):
                raise EOFError  # of a sleeping member, to whom the barrier does not listen
            self._order[:] = order, count, step, members
            self._leader.barrier.call(members)
            with one_blas_thread:
                self._leader.carry_out_order()
        except BaseException as error:
            self.close()  # the members are now out of step
            if isinstance(error, EOFError | OSError):
                raise ChildProcessError("A training process was ended from outside.") from None
            raise
        return self._logits[:count]


def _dismiss(children: "list[subprocess.Popen[bytes]]") -> None:
    for child in children:
        with child:
            child.kill()
