"""What more cores would gain, from timing each member's share of a step on one core.

A step is a few stretches between barriers. Each takes as long as its slowest member, so their sum
is the step's time on that many cores, leaving out the barriers and traffic between caches.
"""

from itertools import zip_longest
from time import perf_counter

import numpy as np

from benchmarks.report import heading, row
from engine import Trainer, preset
from engine.fast.parallel.member import Member
from engine.fast.parallel.shared_memory import SharedArrays
from engine.nn.loss import targets
from engine.system.machine import one_blas_thread

PRESETS = ("classic-mlp", "mlp", "lenet", "keras-convnet", "handwriting", "fashion-cnn")
CORES = (1, 2, 4, 8)
STEPS = 30


def slowest_path(trainer: Trainer, cores: int) -> float:
    job, n = trainer.team.job, trainer.batch_size
    count, batch = min(cores, job.plan.lanes), slice(0, n)
    shared = SharedArrays(job.layout(count)).arrays
    shared["weights"][:] = trainer.best_weights
    trainer.feed.load(0, 0, n, shared["images"], shared["labels"])
    y, parts = targets(shared["labels"][:n], job.network.classes), job.parts(n)
    members = [Member(job, shared, None, rank, count) for rank in range(count)]

    def stretches(member: Member, t: int):
        member.lanes.rngs = {lane: np.random.default_rng(lane) for lane in member.own}
        yield
        member.lanes.begin_step()
        yield from zip_longest(*(member.lanes.work(i, parts[i], batch, y) for i in member.own))
        yield
        member.update(len(parts), 1e-4, t)
        yield

    def timed(stretch) -> float | None:
        start = perf_counter()
        return None if next(stretch, "over") == "over" else perf_counter() - start

    steps = []
    for t in range(1, STEPS + 1):
        running, seconds = [stretches(member, t) for member in members], []
        while None not in (times := [timed(each) for each in running]):
            seconds.append(max(times))
        steps.append(sum(seconds[1:]))
    return float(np.median(steps))


def main() -> None:
    heading("Speed-up along the slowest path", "Lanes", *(f"{cores} cores" for cores in CORES[1:]))
    with one_blas_thread, np.errstate(all="ignore"):
        np.setbufsize(1024)
        for name in PRESETS:
            with Trainer(preset(name, dataset="mnist", pen_styles=0), cores=1) as trainer:
                alone, *times = (slowest_path(trainer, cores) for cores in CORES)
            row(name, str(trainer.team.job.plan.lanes), *(f"{alone / t:.1f}×" for t in times))
