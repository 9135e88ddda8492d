"""The numbers that describe how far a run has come."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

Status = Literal[
    "queued", "running", "paused", "stopped", "finished", "diverged", "failed", "interrupted"
]


class Point(NamedTuple):
    """One point of the curves. Training figures are means over the rounds since the one before."""

    step: float
    epoch: float
    seconds: float
    learning_rate: float
    train_jce: float
    train_accuracy: float
    val_jce: float
    val_accuracy: float
    whole: float
    """1 at the end of an epoch, when all validation images are scored; 0 for a sample of them."""


class Progress(BaseModel, frozen=True):
    """With the weights and the optimizer's moments, all that resuming needs."""

    step: int = 0
    epoch: int = 0
    """Finished so far."""
    steps_per_epoch: int = 1
    images: int = 0
    train_seconds: float = 0.0
    """Everything but validation: shuffling, augmentation, updates, logging and checkpoints."""
    start_jce: float | None = None
    best_step: int | None = None
    best_epoch: int = 0
    """With `best_step`, the weights that predict: best on validation, or last if so configured."""
    val_accuracy: float | None = None
    val_jce: float | None = None
    temperature: float = 1.0
    peak: tuple[int, float, float] | None = None
    """The epoch, accuracy and JCE of the best validation so far, whichever weights are kept."""

    @property
    def images_per_second(self) -> float | None:
        return self.images / self.train_seconds if self.images and self.train_seconds else None


class State(Progress, frozen=True):
    """What a run's worker tells everyone else."""

    status: Status = "queued"
    message: str = ""
    model_step: int | None = None
    """The snapshot that predicts: `best_step`, or the latest until an epoch has finished."""
    seconds_left: float | None = None
    features_done: float | None = None
    """While its frozen start looks at the images, before the first step: the share that is done."""
    test_accuracy: float | None = None
    weights_digest: str | None = None

    @property
    def active(self) -> bool:
        return self.status in ("queued", "running")
