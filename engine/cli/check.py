"""check."""

from typing import Annotated

import typer

from ..checks.report import run_checks
from ..errors import GlassnetError
from .output import AsJson, print_json, print_table
from .training import ConfigFile, DatasetName, Preset, chosen_config, progress_bar


def check(
    preset: Preset = None,
    config: ConfigFile = None,
    dataset: DatasetName = None,
    keras: Annotated[bool, typer.Option("--keras", help="Compare with TensorFlow too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check a network's gradients against finite differences, and against Keras."""
    settings = chosen_config(preset, config, dataset=dataset)
    with progress_bar() as show:
        report = run_checks(settings, keras=keras, progress=lambda done: show("Checking", done))
    if as_json:
        print_json(
            {
                "preset": settings.preset,
                "dataset": settings.dataset,
                "finite_difference_error": report.finite_difference_error,
                "keras_error": report.keras_error,
                "passed": report.passed,
            }
        )
    else:
        print_table(*report.table())
    if not report.passed:
        raise GlassnetError(report.verdict)
    if not as_json:
        print(report.verdict)
