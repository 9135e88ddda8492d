"""A real scheduler and real workers on loopback. Each has its own home and working folder."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from engine.data.dataset import make_dataset, write_dataset
from engine.errors import GlassnetError
from engine.runs import control
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.sweeps import dask_client, runner
from engine.sweeps.sweep import create_sweep

pytest.importorskip("distributed")
ROOT = Path(__file__).parents[2]


@pytest.fixture
def lab(tmp_path, until, monkeypatch):
    monkeypatch.setattr(dask_client, "LEG_SECONDS", 0.05)
    started = []

    def launch(name, program, *arguments, path=""):
        (folder := tmp_path / name).mkdir()
        own = {"GLASSNET_HOME": str(folder / "home"), "PYTHONPATH": str(path)}
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        started.append(subprocess.Popen(command, cwd=folder, env=os.environ | own))
        return started[-1]

    def add_worker(name, path=ROOT):
        options = ["--nthreads", "1", "--local-directory", str(tmp_path / name / "work")]
        options += ["--no-nanny"] * (sys.platform == "win32")  # a nanny takes Wine a minute
        return launch(name, "worker", address, *options, path=path)

    def read_address():
        with suppress(OSError, ValueError):
            return json.loads(file.read_text())["address"]

    file = tmp_path / "scheduler.json"
    try:
        scheduler = launch("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(file))
        address = until(read_address)
        yield SimpleNamespace(address=address, scheduler=scheduler, add_worker=add_worker)
    finally:
        for process in started:
            kill(process)


def kill(process):
    if process.poll() is None:
        parent = psutil.Process(process.pid)
        for each in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.wait()


@pytest.fixture
def private(small, mnist, home):
    """Settings for a dataset that only this computer has, long enough to be caught in mid-trial."""
    rows = slice(57_000, 61_000)
    parts = mnist.images[rows], mnist.labels[rows], mnist.parts[rows]
    write_dataset(make_dataset("private", *parts, mnist.info.classes), home / "datasets" / "own")
    epochs = 80 if sys.platform == "win32" else 600  # Wine trains about one in each leg
    return small.replace(dataset="private", epochs=epochs)


def training(sweep):
    return [
        t
        for t in sweep.trials()
        if t.status == "running" and 0 < t.state.epoch < t.config.epochs / 2
    ]


def test_killing_a_worker_in_mid_trial_loses_nothing(lab, private, until, install, tmp_path):
    install(installed := tmp_path / "site")
    doomed = lab.add_worker("checkout")
    lab.add_worker("installed", installed)
    space = {"l2": (0, 1e-5)}
    sweep = create_sweep(private, 2, space, prune=False, scheduler=lab.address)
    runner.start(sweep)
    until(lambda: len(training(sweep)) == 2 and list(tmp_path.glob("checkout/work/**/curve.bin")))
    kill(doomed)
    control.set_learning_rate(sweep.trials()[0].run, 0.001)
    until(lambda: not sweep.busy)

    trials = sweep.trials()
    assert (sweep.fault, [t.status for t in trials]) == ("", ["finished", "finished"])
    assert len(trials[0].config.rate_changes) == 1
    for trial in trials:
        epochs = trial.run.curve()[trial.run.curve()["whole"] == 1]["epoch"]
        assert epochs.tolist() == list(range(1, private.epochs + 1))
        assert all(map(trial.run.snapshot, trial.run.snapshots()))
        assert len(trial.run.snapshots()) <= 40
    alone = train(create_run(trials[0].config))
    assert trials[0].state.weights_digest == alone.weights_digest
    assert trials[0].state.test_accuracy == alone.test_accuracy


@pytest.mark.soak
def test_stopping_and_losing_the_scheduler_leave_a_sweep_that_resumes(lab, private, until):
    lab.add_worker("only")
    sweep = create_sweep(private.replace(epochs=300), 2, prune=False, scheduler=lab.address)
    runner.start(sweep)
    control.stop(until(lambda: training(sweep))[0].run)
    until(lambda: len(sweep.trials()) == 2 and sweep.trials()[1] in training(sweep))
    assert sweep.trials()[0].status == "stopped" and sweep.trials()[0].state.test_accuracy > 0.1
    runner.stop(sweep)
    until(lambda: not sweep.busy)
    assert (sweep.trials()[1].status, sweep.fault) == ("paused", "")

    runner.start(sweep)
    until(lambda: sweep.trials()[1].status == "running")
    kill(lab.scheduler)
    until(lambda: not sweep.busy)
    assert "stopped answering" in sweep.fault
    runner.run_sweep(sweep.moved_to(""))
    last = sweep.trials()[1]
    assert last.state.weights_digest == train(create_run(last.config)).weights_digest


@pytest.mark.soak
@pytest.mark.skipif(find_spec("glassnet") is not None, reason="every worker would find it")
def test_a_worker_without_glassnet_is_named_as_the_cause(lab, small):
    lab.add_worker("bare", "")
    sweep = create_sweep(small, 2, scheduler=lab.address)
    with pytest.raises(GlassnetError, match="Install Glassnet on every Dask worker"):
        runner.run_sweep(sweep)
    assert [trial.ended for trial in sweep.trials()] == [False]


@pytest.mark.soak
def test_the_command_on_a_cluster_and_after_it_has_gone(lab, glassnet):
    lab.add_worker("only")
    command = ["sweep", "--preset", "linear", "--epochs", 1, "--trials", 2, "--json"]
    result = glassnet(*command, "--scheduler", lab.address)
    assert ([line["status"] for line in result.lines], result.stderr) == (["finished"] * 2, "")
    kill(lab.scheduler)
    result = glassnet(*command, "--scheduler", lab.address)
    assert (result.returncode, result.stderr) == (
        1,
        f"No Dask scheduler answers at {lab.address}.\n",
    )


@pytest.mark.soak
def test_a_layer_that_a_worker_lacks_is_named(lab, private, home):
    lab.add_worker("only")
    (home / "layers").mkdir()
    (home / "layers" / "same.py").write_text(
        "from dataclasses import dataclass\nfrom glassnet.engine import Layer\n"
        '@dataclass(frozen=True)\nclass Same(Layer):\n    kind = "same"\n'
        "    def forward(self, x, context):\n        return x, lambda dy: dy\n"
    )
    sweep = create_sweep(private.replace(layers="same"), 1, scheduler=lab.address)
    with pytest.raises(GlassnetError, match='lacks your layer "same"'):
        runner.run_sweep(sweep)
