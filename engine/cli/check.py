"""check."""

import io
from pathlib import Path
from typing import Annotated

import typer

from ..checks.layer_files import check_files
from ..checks.report import DIFFERENCES, KERAS, TRAINING, run_checks
from ..errors import GlassnetError
from ..system.spreadsheet import write_csv
from ..training.config import RunConfig
from .output import AsJson, print_json, print_table, progress_bar, require_new, write_new
from .training import ConfigFile, DatasetName, Preset, chosen_config

LayerFiles = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FILE]...", help="LayerFiles of layers, or folders. This runs their code."
    ),
]


def check(
    files: LayerFiles = None,
    preset: Preset = None,
    config: ConfigFile = None,
    dataset: DatasetName = None,
    keras: Annotated[bool, typer.Option("--keras", help="Compare with TensorFlow too.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Write the files' marks here too.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check the gradients of a network, or of the layers in some files."""
    if not files and not csv:
        _check_network(chosen_config(preset, config, dataset=dataset), keras, as_json)
    elif not files or preset or config or dataset or keras:
        raise GlassnetError("Give files of layers (with --csv), or a network's options, not both.")
    else:
        _check_files(files, csv, as_json)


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


def _check_files(files: list[Path], csv: Path | None, as_json: bool) -> None:
    if csv:
        require_new(csv)
    findings = check_files(files)
    columns = ("file", "layer", "passed", "mark", "message")
    rows = [
        (f.file, f.layer or "", "yes" if f.passed else "no", f.mark, f.message) for f in findings
    ]
    if csv:
        write_csv(text := io.StringIO(), [columns, *rows])
        write_new(csv, text.getvalue().encode("utf-8-sig"))
    if as_json:
        for finding in findings:
            print_json(finding.model_dump() | {"mark": finding.mark})
    else:
        print_table([column.title() for column in columns], rows)
    if failed := sum(not finding.passed for finding in findings):
        raise GlassnetError(f"{failed} of {len(findings)} failed the check.")
