"""What commands give: tables for people, one JSON object a line, or a new file."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from ..errors import GlassnetError
from ..system.files import keep_standard_output

if TYPE_CHECKING:  # the commands for data start sooner without it
    from ..runs.run import Run


@cache
def _json_output() -> TextIO:
    return keep_standard_output()


def _only_json(wanted: bool) -> bool:
    """Whatever else prints from here on, such as a user's own layer, goes to standard error."""
    if wanted:
        _json_output()
    return wanted


AsJson = Annotated[
    bool, typer.Option("--json", help="Print one JSON object a line.", callback=_only_json)
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's id or name.")]


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value), file=_json_output(), flush=True)


def require_new(path: Path) -> None:
    if path.exists():
        raise GlassnetError(f"{path} already exists. Choose another name, or delete it first.")


def write_new(path: Path, data: bytes) -> None:
    """Never overwrites, even a file that has only just appeared, and leaves no half of one."""
    require_new(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("xb")
    try:
        with file:
            file.write(data)
    except BaseException:
        path.unlink()
        raise


def warn_of_changed_layers(run: "Run") -> None:
    if changes := run.layer_changes:
        print(f'"{run.name}": {changes}', file=sys.stderr)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(title, overflow="fold") for title in columns), box=None)
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 1000
    console.print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives `show(text, share done)`, which draws on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda text, done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True, markup=False), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda text, done: bar.update(task, description=text, completed=done)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def run_fields(run: "Run") -> dict[str, Any]:
    state, config = run.state(), run.config
    shown = ("status", "epoch", "val_accuracy", "test_accuracy", "train_seconds")
    also = ("images_per_second", "weights_digest", "best_epoch", "message")
    about = {"run": run.id, "name": run.name, "preset": config.preset, "dataset": config.dataset}
    return about | {name: getattr(state, name) for name in (*shown, *also)}


def print_runs(runs: Sequence[dict[str, Any]], as_json: bool) -> None:
    """Takes `run_fields`."""
    if as_json:
        for fields in runs:
            print_json(fields)
        return
    print_table(
        ("Run", "Name", "Status", "Epoch", "Validation", "Test", "Seconds", "Examples/s"),
        (
            (
                *(run["run"], run["name"], run["status"], run["epoch"]),
                *(percent(run["val_accuracy"]), percent(run["test_accuracy"])),
                *(f"{run['train_seconds']:.1f}", f"{run['images_per_second'] or 0:,.0f}"),
            )
            for run in runs
        ),
    )
