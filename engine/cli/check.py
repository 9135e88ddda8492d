"""check."""

from pathlib import Path
from typing import Annotated

import typer

from ..checks.layer_files import check_file
from ..checks.report import DIFFERENCES, KERAS, TRAINING, run_checks
from ..errors import GlassnetError
from ..training.config import RunConfig
from .output import AsJson, print_json, print_table
from .training import ConfigFile, DatasetName, Preset, chosen_config, progress_bar

Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE]...", help="Files of layers to check. This runs their code."),
]


def check(
    files: Files = None,
    preset: Preset = None,
    config: ConfigFile = None,
    dataset: DatasetName = None,
    keras: Annotated[bool, typer.Option("--keras", help="Compare with TensorFlow too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the gradients of a network, or of the layers in some files."""
    if not files:
        _check_network(chosen_config(preset, config, dataset=dataset), keras, as_json)
    elif preset or config or dataset or keras:
        raise GlassnetError("Give files of layers, or a network with its options, but not both.")
    else:
        _check_files(files, as_json)


def _check_network(settings: RunConfig, keras: bool, as_json: bool) -> None:
    with progress_bar() as show:
        report = run_checks(settings, keras=keras, progress=lambda done: show("Checking", done))
    if as_json:
        print_json(
            {
                "preset": settings.preset,
                "dataset": settings.dataset,
                "finite_difference_error": report.worst(DIFFERENCES),
                "training_path_error": report.worst(TRAINING),
                "keras_error": report.worst(KERAS),
                "passed": report.passed,
            }
        )
    else:
        print_table(*report.table())
    if not report.passed:
        raise GlassnetError(report.verdict)
    if not as_json:
        print(report.verdict)


def _check_files(files: list[Path], as_json: bool) -> None:
    findings = [finding for path in files for finding in check_file(path)]
    if as_json:
        for finding in findings:
            print_json(finding.model_dump())
    else:
        print_table(
            ("File", "Layer", "Passed", "Relative errors", "Finding"),
            (
                (
                    *(f.file, f.layer or "", "yes" if f.passed else "NO"),
                    *(", ".join(f"{array} {e:.0e}" for array, e in f.errors.items()), f.message),
                )
                for f in findings
            ),
        )
    if failed := sum(not finding.passed for finding in findings):
        raise GlassnetError(f"{failed} of {len(findings)} failed the check.")
