"""Race TensorFlow: Keras repeats a run, from the same weights and on the same batches."""

from pydantic import Field

from ...errors import GlassnetError
from ...runs import locks
from ...runs.run import Run
from ...system.files import Versioned, read_json, write_json
from .process import OnProgress, in_keras, require_tensorflow


class RaceResult(Versioned, frozen=True, ser_json_inf_nan="constants"):
    """Keras's curves, measured as a run's are. NaN stands for a figure that there is none of."""

    steps: int = Field(ge=1)
    epoch: list[float]
    seconds: list[float]
    """Training alone: without starting up, compiling or validation."""
    train_jce: list[float]
    val_jce: list[float]
    val_accuracy: list[float]
    images_per_second: float


def race(run: Run, progress: OnProgress = lambda done: None) -> RaceResult:
    """Waits until nothing else is training, then takes as many steps as the run has taken.

    `progress` hears the share done, and may raise an error to cancel.
    """
    require_tensorflow()
    state = run.state()
    if state.active:
        raise GlassnetError(f'"{run.name}" is still training. Race it when it has ended.')
    if not state.step:
        raise GlassnetError(f'"{run.name}" has no finished training for Keras to repeat.')
    run.dataset()  # if it is gone, say so before the wait

    def give_up() -> bool:
        progress(0.0)
        return False

    with locks.turn_to_train(give_up):
        result: RaceResult = in_keras(
            "export.keras.race_process:repeat", run, state.step, progress=progress
        )
    write_json(run.folder / "race.json", result)
    return result


def stored_race(run: Run) -> RaceResult | None:
    """The last race, unless the run has trained further since."""
    try:
        result = read_json(run.folder / "race.json", RaceResult, "The race")
    except GlassnetError:  # none yet, or damaged: either way, racing again is the cure
        return None
    return result if result.steps == run.state().step else None
