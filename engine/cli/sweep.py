"""sweep."""

import sys
from typing import Annotated, Any

import typer

from ..errors import GlassnetError
from ..runs.run import Run
from ..sweeps import runner
from ..sweeps.space import LADDERS, TITLES, choice_of, parse_axis
from ..sweeps.sweep import Method, Sweep, Trial, best, create_sweep, find_sweep, ranked
from ..training.config import RunConfig
from ..training.rate_finder import find_rate
from .output import AsJson, percent, print_json, print_table, progress_bar, run_fields
from .training import (
    ConfigFile,
    DatasetName,
    Preset,
    chosen_config,
    on_ctrl_c,
    with_dataset,
)

VARY = f"NAME, NAME=LOW:HIGH or NAME=A,B,C; once for each of {', '.join(LADDERS)} to vary."


def sweep(
    preset: Preset = None,
    config: ConfigFile = None,
    dataset: DatasetName = None,
    epochs: Annotated[int | None, typer.Option(help="Epochs for each trial.")] = None,
    seed: Annotated[int | None, typer.Option(help="For the trials and the search.")] = None,
    trials: Annotated[int, typer.Option(help="How many runs to try.")] = 12,
    method: Annotated[Method, typer.Option(case_sensitive=False, help="How to search.")] = "tpe",
    vary: Annotated[list[str] | None, typer.Option(help=VARY)] = None,
    prune: Annotated[bool, typer.Option(help="Stop hopeless trials early.")] = True,
    scheduler: Annotated[str, typer.Option(help="The address of a Dask scheduler.")] = "",
    resume: Annotated[str, typer.Option(help="Carry on with the sweep of this id or name.")] = "",
    rate: Annotated[
        bool, typer.Option("--find-rate", help="Only suggest a learning rate.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Search for better settings. Each trial is an ordinary run. Ctrl-C stops the sweep."""
    if resume:
        if any(option is not None for option in (preset, config, dataset, epochs, seed, vary)):
            raise GlassnetError("A resumed sweep keeps its settings. Only --scheduler can change.")
        found = find_sweep(resume)
        _run_here(found.moved_to(scheduler) if scheduler else found, as_json)
        return
    base = with_dataset(chosen_config(preset, config, dataset=dataset, epochs=epochs, seed=seed))
    if rate:
        _suggest_rate(base, as_json)
        return
    space = {name: values for text in vary or [] for name, values in parse_axis(base, text).items()}
    new = create_sweep(base, trials, space or None, method, prune=prune, scheduler=scheduler)
    if new.plan.trials < trials:
        print(f"These values make {new.plan.trials} different trials.", file=sys.stderr)
    _run_here(new, as_json)


def _suggest_rate(config: RunConfig, as_json: bool) -> None:
    with progress_bar() as show:
        rate = find_rate(config, lambda done: show("Raising the learning rate", done)).suggestion
    if rate is None:
        raise GlassnetError("The JCE fell at no learning rate, so there is none to suggest.")
    if as_json:
        print_json({"learning_rate": rate})
    else:
        print(f"Try a learning rate of {rate:g}.")


def _run_here(sweep: Sweep, as_json: bool) -> None:
    on_ctrl_c(lambda: runner.stop(sweep))
    plan, done = sweep.plan, []
    how_to_resume = f"`glassnet sweep --resume {sweep.id}` carries on."
    if not as_json:
        print(f"Sweep {plan.name} ({sweep.id}): {plan.trials} trials.", flush=True)
    with progress_bar() as show:

        def ended(run: Run) -> None:
            done.append(run)
            show(f"{plan.name}: {len(done)}/{plan.trials} trials", len(done) / plan.trials)
            if as_json:
                trial = Trial(run, run.config, run.state())
                more = {"sweep": sweep.id, "pruned": trial.status == "pruned"}
                print_json(run_fields(run) | more | {"settings": _settings(sweep, trial)})

        show(f"{plan.name}: 0/{plan.trials} trials", 0)
        try:
            runner.run_sweep(sweep, ended)
        except GlassnetError as error:
            if sweep.trials():
                raise GlassnetError(f"{error} {how_to_resume}") from None
            runner.delete_sweep(sweep, with_trials=False)
            raise
    trials = sweep.trials()
    if not as_json:
        _print_leaderboard(sweep, trials)
    if not sweep.is_done(trials):
        print(f"Stopped. {how_to_resume}", file=sys.stderr)
        raise typer.Exit(130)
    if trials and all(trial.status == "failed" for trial in trials):
        raise GlassnetError(f"Every trial failed. {trials[0].state.message}")


def _settings(sweep: Sweep, trial: Trial) -> dict[str, Any]:
    plan = sweep.plan
    choice = choice_of(plan.base, plan.space, trial.config)
    return {name: getattr(trial.config, name, plan.space[name][at]) for name, at in choice.items()}


def _print_leaderboard(sweep: Sweep, trials: list[Trial]) -> None:
    print_table(
        ("Name", "Status", "Validation", *(TITLES[name] for name in sweep.plan.space), "Seconds"),
        (
            (
                *(trial.run.name, trial.status, percent(trial.state.val_accuracy)),
                *(f"{value:g}" for value in _settings(sweep, trial).values()),
                f"{trial.state.train_seconds:.1f}",
            )
            for trial in ranked(trials)
        ),
    )
    if winner := best(trials):
        test = percent(winner.state.test_accuracy)
        print(f'The best on validation is "{winner.run.name}" ({winner.run.id}). Test: {test}.')
