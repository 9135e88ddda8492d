"""runs and runs delete."""

import sys

import typer

from ..runs.store import built_on, delete_run, find_run, survey_runs
from .output import AsJson, RunName, print_json, print_runs, run_fields, warn_of_changed_layers

group = typer.Typer(rich_markup_mode=None)


@group.callback(invoke_without_command=True)
def runs(context: typer.Context, as_json: AsJson = False) -> None:
    """List the stored runs, newest first, or delete one."""
    context.obj = as_json
    if context.invoked_subcommand:
        return
    good, bad = survey_runs()
    if good or as_json:
        print_runs([run_fields(run) for run in good], as_json)
    else:
        print("There are no runs yet. `glassnet train` makes one.")
    for run in good:
        warn_of_changed_layers(run)
    for reason in bad.values():
        print(reason, file=sys.stderr)


@group.command()
def delete(context: typer.Context, run: RunName, as_json: AsJson = False) -> None:
    """Delete a run for good. If it is training, that ends."""
    found = find_run(run)
    name, dependants = found.name, built_on([found])
    delete_run(found)
    if as_json or context.obj:
        print_json({"run": found.id, "name": name})
    else:
        print(f'Deleted "{name}" ({found.id}).')
    for other in dependants:
        print(f'"{other.name}" started from it, and can no longer be repeated.', file=sys.stderr)
