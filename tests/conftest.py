"""Every test gets an empty GLASSNET_HOME that shares one cache of unpacked datasets."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, settings

from engine.data.catalog import load_dataset
from engine.runs.run import Run
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training.presets import preset

ROOT = Path(__file__).parents[1]
HIDDEN = shutil.ignore_patterns(".*", "__pycache__")

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def share_cache(source, target):
    """Between homes. Windows keeps symbolic links for administrators, so it gets hard links."""
    source, target = source / "cache", target / "cache"
    if sys.platform == "win32":
        with suppress(OSError):  # raised at the end, for the files that were there already
            shutil.copytree(
                source, target, ignore=HIDDEN, copy_function=os.link, dirs_exist_ok=True
            )
    elif not target.exists():
        target.symlink_to(source, target_is_directory=True)


@pytest.fixture(scope="session")
def first_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-home")
    (folder / "cache").mkdir()
    os.environ["GLASSNET_HOME"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def new_home(tmp_path_factory, first_home):
    """Makes a further home."""

    def make():
        share_cache(first_home, folder := tmp_path_factory.mktemp("home"))
        return folder

    return make


@pytest.fixture(autouse=True)
def home(first_home, new_home, monkeypatch):
    folder = new_home()
    monkeypatch.setenv("GLASSNET_HOME", str(folder))
    yield folder
    share_cache(folder, first_home)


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
def children():
    """Lists the child processes that have been started since this test began."""
    before = psutil.Process().children()
    return lambda: [child for child in psutil.Process().children() if child not in before]


@pytest.fixture
def install():
    """`install(folder)` puts the engine there under the name that it has in a wheel."""
    return lambda folder: shutil.copytree(
        ROOT / "engine", folder / "glassnet/engine", ignore=HIDDEN
    )


@pytest.fixture
def glassnet():
    """Runs the command line. With --json, the result's `lines` holds the parsed objects."""

    def run(*arguments):
        command = [sys.executable, "-m", "engine", *map(str, arguments)]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
        assert "Traceback" not in result.stderr, result.stderr
        if "--json" in arguments:
            result.lines = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run
