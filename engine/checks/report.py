"""The three checks of a network, array by array, for the Learn page and the `check` command.

The definition in `nn/` is compared with finite differences, with the path that training takes,
and with Keras.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..data.catalog import outline
from ..export.keras.process import in_keras, require_tensorflow
from ..export.tables import no_counterpart
from ..nn.notation import format_layer
from ..training.config import RunConfig
from . import finite_differences, twins
from .finite_differences import finite_difference_errors, loss_errors, same_random_numbers
from .samples import Arrays, NetworkSample, make_trial, relative_errors

DIFFERENCES, TRAINING, KERAS = "finite differences", "the training path", "Keras"
LIMITS = {DIFFERENCES: finite_differences.TOLERANCE, TRAINING: twins.TOLERANCE, KERAS: 1e-4}
Errors = dict[tuple[str, str], float]
"""Relative errors, by the names of the layer and of the array."""


@dataclass(frozen=True)
class Report:
    errors: dict[str, Errors]
    """By what the definition was compared with."""

    def worst(self, against: str) -> float | None:
        return max(self.errors.get(against, {}).values(), default=None)

    @property
    def passed(self) -> bool:
        return all((self.worst(against) or 0) < LIMITS[against] for against in self.errors)

    @property
    def verdict(self) -> str:
        parts = []
        for against, errors in self.errors.items():
            (layer, array), limit = max(errors, key=errors.__getitem__), LIMITS[against]
            place = f", in {array} of layer {layer}" if errors[layer, array] >= limit else ""
            parts.append(f"{errors[layer, array]:.1e} against {against} (limit {limit:.0e}){place}")
        outcome = "checks out" if self.passed else "FAILS the check"
        return f"The maths {outcome}. The worst relative error is {'; '.join(parts)}."

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Column titles, and a row for each array."""
        columns = list(self.errors.values())
        arrays = list(dict.fromkeys(key for column in columns for key in column))
        layers = [layer for layer, _ in arrays]
        return ["Layer", "Array", *(f"Against {against}" for against in self.errors)], [
            [*key, *(f"{column[key]:.1e}" if key in column else "" for column in columns)]
            for key in sorted(arrays, key=lambda key: layers.index(key[0]))
        ]


def run_checks(
    config: RunConfig,
    *,
    keras: bool = False,
    progress: Callable[[float], object] = lambda done: None,
) -> Report:
    """Of the dataset, only the shape of an example and the number of classes matter."""
    if keras:
        require_tensorflow()
    trial = make_trial(config, *outline(config.dataset))
    errors = {DIFFERENCES: against_differences(trial, lambda done: progress(done / (2 + keras)))}
    errors[TRAINING] = against_training(trial)
    if keras:
        progress(2 / 3)
        errors[KERAS] = against(trial, *keras_findings([trial])[0])
    return Report(errors)


def against_differences(
    trial: NetworkSample, progress: Callable[[float], object] = lambda done: None
) -> Errors:
    errors: Errors = {}
    for index, sample in enumerate(trial.samples):
        errors |= {(_name(trial, index), a): e for a, e in finite_difference_errors(sample).items()}
        progress((index + 1) / len(trial.samples))
    return errors | {("JCE", array): e for array, e in loss_errors(trial.y(0)[:8]).items()}


def against_training(trial: NetworkSample) -> Errors:
    alone = [twins.by_twin(sample) for sample in trial.samples]
    with same_random_numbers():
        whole = twins.by_training(trial)
    return against(trial, alone, whole)


def keras_findings(trials: list[NetworkSample]) -> list[tuple[list[Arrays], list[Arrays]]]:
    """All in one child process. It takes our layers only, so a user's is refused before that."""
    for trial in trials:
        if kinds := trial.config.user_kinds:
            raise no_counterpart(kinds[0], "Keras")
    return list(in_keras("checks.keras_process:findings", trials))


def against(trial: NetworkSample, alone: list[Arrays], whole: list[Arrays]) -> Errors:
    """The worse of two errors for each array: from its layer alone, and in the whole network."""
    errors: Errors = {}
    with same_random_numbers():
        together = trial.by_definition()
    apart = [sample.by_definition() for sample in trial.samples]
    for ours, theirs in ((apart, alone), (together, whole)):
        for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
            found = relative_errors({k: v for k, v in a.items() if k != "step"}, b, 1e-9)
            found |= relative_errors({k: v for k, v in a.items() if k == "step"}, b, 1e-3)
            for array, error in found.items():
                key = _name(trial, index), array
                errors[key] = max(errors.get(key, 0), error)
    return errors


def _name(trial: NetworkSample, index: int) -> str:
    return f"{index + 1}. {format_layer(trial.network.layers[index])}"
