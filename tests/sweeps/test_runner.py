import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from engine.errors import GlassnetError
from engine.runs import control, locks
from engine.runs.store import create_run, delete_run, list_runs
from engine.runs.worker import train
from engine.sweeps import runner
from engine.sweeps.runner import Runner
from engine.sweeps.sweep import best, create_repeats, create_sweep, list_sweeps, ranked

ROOT = Path(__file__).parents[2]


def digest_alone(config):
    return train(create_run(config), cores=1, queue=False).weights_digest


def pool_processes():
    children = psutil.Process().children()
    return [
        c for c in children if c.status() != "zombie" and "sweeps.process_pool" in str(c.cmdline())
    ]


def in_mid_trial(sweep):
    return [t for t in sweep.trials() if t.status == "running" and t.state.epoch >= 1]


def here(run, cores):
    train(run, cores=1, queue=False)


def test_trials_are_ordinary_runs_and_a_diverged_one_ends_nothing(small, monkeypatch):
    monkeypatch.setattr(runner, "usable_cores", lambda: 2)
    sweep = create_sweep(small, 4, {"learning_rate": (1e-5, 1e-3, 0.01, 1000)}, "grid", prune=False)
    heard, processes = [], set()
    runner.run_sweep(sweep, lambda run: (heard.append(run), processes.update(pool_processes())))
    trials = ranked(sweep.trials())
    assert [t.config.learning_rate for t in trials] == [0.01, 1e-3, 1e-5, 1000]
    assert [t.status for t in trials] == ["finished"] * 3 + ["diverged"]
    assert set(heard) == set(list_runs()) and len(heard) == 4
    assert len(processes) == 2 and pool_processes() == []
    assert best(trials).state.weights_digest == digest_alone(trials[0].config)


def test_only_hopeless_trials_are_pruned(small):
    base = small.replace(epochs=8, train_images=10_000, optimizer="sgd", schedule="constant")
    sweep = create_sweep(base.replace(learning_rate=0.2), 4, {"l2": (0, 1e-6, 1e-5, 1)}, "grid")

    def slowly(run, cores):  # so that the runner has time to look
        train(run, cores=1, queue=False, watch=lambda state: time.sleep(0.02 + run.config.l2 / 5))

    Runner(sweep, slowly, lambda run: None).run(lambda: 1, cores=1)
    trials = sweep.trials()
    assert [t.status for t in trials] == ["finished"] * 3 + ["pruned"]
    assert trials[-1].state.status == "stopped" and trials[-1].state.epoch < 8


def test_a_trial_that_keeps_crashing_fails_alone(small):
    sweep, attempts = create_sweep(small, 2, {"l2": (0, 1e-3)}, "grid"), []

    def fragile(run, cores):
        attempts.append(run.config.l2)
        if not run.config.l2:
            raise ChildProcessError("It fell over.")
        here(run, cores)

    Runner(sweep, fragile, lambda run: None).run(lambda: 1, cores=1)
    assert attempts == [0, 0, 0, 1e-3]
    assert [t.status for t in sweep.trials()] == ["failed", "finished"]
    assert sweep.trials()[0].state.message == "It crashed 3 times. It fell over."


def test_a_stop_a_killed_process_and_a_deleted_trial_cost_nothing_else(small, until):
    base = small.replace(epochs=30, train_images=5000)
    sweep = create_sweep(base, 3, {"l2": (0, 1e-5, 1e-4)}, "grid", prune=False)
    runner.start(sweep)
    with pytest.raises(GlassnetError, match="already running"):
        runner.start(sweep)
    until(lambda: in_mid_trial(sweep))
    runner.stop(sweep)
    until(lambda: not sweep.busy)
    assert sweep.trials()[0].status == "paused" and pool_processes() == []

    runner.start(sweep)
    until(lambda: in_mid_trial(sweep))
    for process in pool_processes():
        process.kill()
    delete_run(until(lambda: sweep.trials()[2:] and in_mid_trial(sweep))[-1].run)
    until(lambda: not sweep.busy)
    first, second = sweep.trials()
    assert (first.status, second.status, sweep.fault) == ("finished", "finished", "")
    assert first.state.weights_digest == digest_alone(first.config)
    assert sweep.summary(sweep.trials()) == "Finished: 3 of 3 trials, 1 since deleted"
    runner.run_sweep(sweep)
    assert len(sweep.trials()) == 2
    runner.delete_sweep(sweep, with_trials=True)
    assert list_sweeps() == [] and len(list_runs()) == 1


def test_the_last_trial_gets_the_idle_cores(small, monkeypatch):
    monkeypatch.setattr(runner, "WORTH_WIDENING_SECONDS", 0)
    sweep = create_sweep(small.replace(train_images=5000), 2, {"epochs": (1, 40)}, "grid")
    given = []

    def noting(run, cores):
        given.append((run.config.epochs, cores))
        here(run, cores)

    Runner(sweep, noting, lambda run: None).run(lambda: 2, cores=2)
    assert sorted(given) == [(1, 1), (40, 1), (40, 2)]
    last = sweep.trials()[-1]
    assert last.state.weights_digest == digest_alone(last.config)


def test_a_sweep_waits_its_turn_and_can_be_stopped_there(small, until):
    sweep = create_sweep(small, 2)
    with locks.turn_to_train():
        runner.start(sweep)
        assert sweep.busy
        runner.stop(sweep)
        until(lambda: not sweep.busy)
    assert sweep.trials() == []


def test_repeats_take_unused_seeds_and_keep_changes_made_in_mid_run(small):
    run = create_run(small.replace(seed=1), "mine")
    control.set_learning_rate(run, 0.02)
    train(run)
    Runner(sweep := create_repeats(run, 2), here, lambda run: None).run(lambda: 1, cores=1)
    assert [t.run.name for t in sweep.trials()] == ["mine seed 0", "mine seed 2"]
    assert {t.config.replace(seed=1) for t in sweep.trials()} == {run.config}
    assert create_repeats(run, 2).plan.space == {"seed": (3, 4)}
    child = create_run(small.replace(start_from="mine"))
    delete_run(run)
    with pytest.raises(GlassnetError, match="start from another run"):
        create_repeats(child, 2)


def test_the_command_leaves_no_process_when_killed_and_resumes(small, until, glassnet, tmp_path):
    config = tmp_path / "config.json"
    config.write_text(small.replace(epochs=20, train_images=5000).model_dump_json())
    arguments = ["sweep", "--config", str(config), "--trials", "3", "--no-prune"]
    with subprocess.Popen([sys.executable, "-m", "engine", *arguments], cwd=ROOT) as command:
        (sweep,) = until(list_sweeps)
        until(lambda: in_mid_trial(sweep))
        children = psutil.Process(command.pid).children(recursive=True)
        command.kill()
    until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children))
    assert children and not sweep.busy and not sweep.is_done(sweep.trials())

    result = glassnet("sweep", "--resume", sweep.id, "--json")
    assert result.returncode == 0
    assert [line["status"] for line in result.lines] == ["finished"] * 3
    assert len({json.dumps(line["settings"]) for line in result.lines}) == 3
    first = sweep.trials()[0]
    assert first.state.weights_digest == digest_alone(first.config)
