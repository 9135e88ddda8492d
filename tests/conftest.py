"""Every test gets an empty GLASSNET_HOME that shares one cache of unpacked datasets."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from engine.data.catalog import load_dataset
from engine.runs.run import Run
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training.presets import preset

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def new_home(tmp_path_factory):
    """Makes a further home."""
    first = tmp_path_factory.mktemp("first-home")
    (first / "cache").mkdir()
    os.environ["GLASSNET_HOME"] = str(first)

    def make():
        folder = tmp_path_factory.mktemp("home")
        (folder / "cache").symlink_to(first / "cache", target_is_directory=True)
        return folder

    return make


@pytest.fixture(autouse=True)
def home(new_home, monkeypatch):
    folder = new_home()
    monkeypatch.setenv("GLASSNET_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def mnist(new_home):
    return load_dataset("mnist")


@pytest.fixture(scope="session")
def trained_once(new_home):
    """`trained_once("mlp", epochs=1)`: a finished run, shared by all tests. Do not change it."""
    runs, folder = {}, new_home()

    def get(name, **changes):
        config = preset(name, **changes)
        if config not in runs:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("GLASSNET_HOME", str(folder))
                runs[config] = create_run(config)
                train(runs[config])
        return runs[config]

    return get


@pytest.fixture
def trained(trained_once, home):
    """The same, as a copy in this test's own store."""

    def get(name, **changes):
        source = trained_once(name, **changes).folder
        return Run(shutil.copytree(source, home / "runs" / source.name))

    return get


@pytest.fixture
def glassnet():
    """Runs the command line. With --json, the result's `lines` holds the parsed objects."""

    def run(*arguments):
        command = [sys.executable, "-m", "engine", *map(str, arguments)]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
        assert "Traceback" not in result.stderr, result.stderr
        if "--json" in arguments:
            result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
