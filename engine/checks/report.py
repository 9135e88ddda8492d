"""Both checks of the maths, as one report for the Learn page and the `check` command."""

from collections.abc import Callable
from dataclasses import dataclass

from ..data.catalog import outline
from ..export.keras.process import require_tensorflow
from ..training.config import RunConfig
from . import gradients
from . import keras as keras_check


@dataclass(frozen=True)
class Report:
    """Relative errors by layer. `twin` is empty unless Keras was asked."""

    layers: list[str]
    differences: dict[str, float]
    twin: dict[str, dict[str, float]]

    @property
    def finite_difference_error(self) -> float:
        return max(self.differences.values())

    @property
    def keras_error(self) -> float | None:
        return max((max(errors.values()) for errors in self.twin.values()), default=None)

    @property
    def passed(self) -> bool:
        return (
            self.finite_difference_error < gradients.TOLERANCE
            and (self.keras_error or 0) < keras_check.TOLERANCE
        )

    @property
    def verdict(self) -> str:
        text = (
            f"The maths {'checks out' if self.passed else 'FAILS the check'}. The worst relative "
            f"error is {self.finite_difference_error:.1e} against finite differences "
            f"(limit {gradients.TOLERANCE:.0e})"
        )
        if self.twin:
            text += (
                f", and {self.keras_error:.1e} against Keras (limit {keras_check.TOLERANCE:.0e})"
            )
        return f"{text}."

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Column titles, and a row for each layer that has a figure."""
        columns = {"Finite differences": self.differences}
        columns |= {f"Keras {kind}": errors for kind, errors in self.twin.items()}
        return ["Layer", *columns], [
            [layer, *(f"{c[layer]:.1e}" if layer in c else "" for c in columns.values())]
            for layer in self.layers
            if any(layer in column for column in columns.values())
        ]


def run_checks(
    config: RunConfig,
    *,
    keras: bool = False,
    progress: Callable[[float], object] = lambda done: None,
) -> Report:
    """Of the dataset, only the picture shape and the number of classes matter."""
    if keras:
        require_tensorflow()
    trial = gradients.make_trial(config, *outline(config.dataset))
    share = 0.3 if keras else 1.0
    differences = gradients.finite_difference_errors(trial, lambda d: progress(share * d))
    names = [trial.name(index) for index in range(len(trial.network.layers))]
    return Report(names, differences, keras_check.twin_errors(trial) if keras else {})
