"""Writing a run's progress, so that a kill at any moment loses no epoch that it has shown.

A checkpoint is the snapshots that it names, plus checkpoint.npz, which is written last. Whatever
lies past it is provisional, and is dropped on resuming. Frozen weights are written once, apart.
"""

from contextlib import suppress

import numpy as np

from ..nn.layer import Array
from ..system.files import atomic_file
from ..training.progress import Point, Progress
from ..training.trainer import Trainer
from .run import Run
from .state import commit, drop_curve_after, drop_snapshots_after, publish

SNAPSHOT_BYTES = 64e6
MOST_SNAPSHOTS, FEWEST_SNAPSHOTS = 40, 8


class Checkpointer:
    """Puts a fresh trainer where the run's checkpoint is, or makes the first checkpoint."""

    def __init__(self, run: Run, trainer: Trainer) -> None:
        self.run, self.trainer = run, trainer
        self.steps: list[int] = []
        self.held: tuple[Progress, Array] | None = None
        """A checkpoint that is yet to be written, with the optimizer's moments."""
        for litter in run.folder.rglob(".*.part"):
            litter.unlink(missing_ok=True)
        saved = run.checkpoint()
        self.saved = saved or trainer.progress
        drop_curve_after(run, saved.step if saved else -1)
        if saved:
            trainer.progress = saved
            changing = slice(trainer.network.unfrozen)
            trainer.unfrozen[:] = run.snapshot(saved.step)["weights"][changing]
            trainer.team.moments[:] = run.arrays(run.folder / "checkpoint.npz")["moments"]
            trainer.best = run.snapshot(saved.best_step or saved.step)["weights"][changing]
            self.steps = [step for step in run.snapshots() if step <= saved.step]
        else:
            if len(trainer.frozen):
                with atomic_file(run.folder / "frozen.npz") as file:
                    np.savez(file, weights=trainer.frozen)
            self.record(trainer.probe())
            self.checkpoint()
        publish(run, trainer.progress, status="running")
        drop_snapshots_after(run, self.saved.step)

    def record(self, point: Point) -> None:
        """Adds a point to the curves, with the weights at that point."""
        with (self.run.folder / "curve.bin").open("ab") as curve:
            curve.write(np.array(point, "<f8").tobytes())
        self._snapshot()

    def checkpoint(self) -> None:
        self.hold()
        self.write_held()

    def hold(self) -> None:
        """Makes a checkpoint in memory. Tiny epochs would else spend their time on the disk."""
        self._snapshot()
        self.held = self.trainer.progress, self.trainer.team.moments.copy()

    def write_held(self) -> None:
        if not self.held:
            return
        (progress, moments), self.held = self.held, None
        text = np.frombuffer(progress.model_dump_json().encode(), np.uint8)
        with atomic_file(self.run.folder / "checkpoint.npz") as file:
            np.savez(file, moments=moments, progress=text)
        if progress.step > self.saved.step:
            commit(self.run)
        self.saved = progress

    def _snapshot(self) -> None:
        team, step = self.trainer.team, self.trainer.progress.step
        if step in self.steps:
            return
        network = self.trainer.network
        moves = network.unpack(team.last_step[: network.weight_count])
        updates = [
            sum(np.einsum("i,i", W.ravel(), W.ravel()) for W in own.values()) for own in moves
        ]
        with atomic_file(self.run.snapshot_path(step)) as file:
            np.savez(file, weights=self.trainer.unfrozen, updates=np.sqrt(updates, dtype="f4"))
        self.steps.append(step)
        self._thin()

    def _thin(self) -> None:
        """Drops the snapshot that leaves the smallest gap; early steps count for more."""
        room = np.clip(
            SNAPSHOT_BYTES // self.trainer.unfrozen.nbytes, FEWEST_SNAPSHOTS, MOST_SNAPSHOTS
        )
        needed = {self.saved.step, self.saved.best_step, self.trainer.progress.best_step}
        needed |= {self.held[0].step, self.held[0].best_step} if self.held else set()
        while len(self.steps) > room:
            # The last two stay, for readers who have just been told of them.
            gaps = {
                step: after**0.5 - before**0.5
                for before, step, after in zip(
                    self.steps, self.steps[1:-2], self.steps[2:], strict=False
                )
                if step not in needed
            }
            self.steps.remove(dropped := min(gaps, key=gaps.__getitem__))
            with suppress(OSError):
                self.run.snapshot_path(dropped).unlink()
