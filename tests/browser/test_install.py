"""Installing afresh, outside the checkout, at first without TensorFlow: `make soak`.

The README's way is tried on each `python3.N` that is on the path, or that pyenv has.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import ROOT, serve

pytestmark = pytest.mark.soak


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def refusal(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode != 0 and "Traceback" not in result.stderr, result.stderr
    return result.stderr


def find_python(minor):
    name, asked = f"python3.{minor}", os.environ | {"PYENV_VERSION": f"3.{minor}"}
    command = [name, "-c", "import sys; print(sys.executable)"]
    found = shutil.which(name) and subprocess.run(command, env=asked, capture_output=True).stdout
    return os.fsdecode(found).strip() if found else pytest.skip(f"{name} is not on the path")


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", ROOT, "my clone", cwd=tmp_path)
    return tmp_path / "my clone"


@pytest.mark.parametrize("minor", range(11, 16), ids="3.{}".format)
def test_the_readmes_install_works_on_each_python(minor, clone, browser):
    python, pip = find_python(minor), clone / ".venv/bin/pip"
    lines = shutil.copy(clone / "requirements.txt", clone / "whole.txt").read_text().splitlines()
    light = [line for line in lines if not line.startswith("tensorflow")]
    (clone / "requirements.txt").write_text("\n".join(light))
    run("make", ".venv/run.stamp", f"PYTHON={python}", cwd=clone)
    streamlit = (clone / ".venv/bin/streamlit", "run", "dashboard.py", "--server.port")
    use(glassnet := clone / ".venv/bin/glassnet", streamlit, clone, browser)

    run(pip, "install", "--no-compile", "-r", "whole.txt", cwd=clone)
    intel_mac = (sys.platform, os.uname().machine) == ("darwin", "x86_64")
    attempt = run if minor < 15 and not intel_mac else refusal
    attempt(glassnet, "export", "linear-1", "--format", "keras", "--output", "m.keras", cwd=clone)
    shutil.rmtree(clone)  # 2 GB


@pytest.mark.parametrize("minor", [9, 10], ids="3.{}".format)
def test_an_older_python_is_told_so_and_breaks_nothing(minor, clone):
    python = find_python(minor)
    assert "needs Python 3.11" in refusal("make", "run", f"PYTHON={python}", cwd=clone)
    assert not (clone / ".venv").exists()

    run(python, "-m", "venv", ".venv", cwd=clone)
    by_hand = refusal(".venv/bin/pip", "install", "-r", "requirements.txt", cwd=clone)
    assert "needs-Python-3.11" in by_hand
    (clone / "requirements.txt").write_text("")
    run("make", ".venv/run.stamp", f"PYTHON={sys.executable}", cwd=clone)
    assert run(".venv/bin/python", "-V", cwd=clone) == run(sys.executable, "-V", cwd=clone)


@pytest.mark.parametrize("way", ["folder of wheels", "git", "lowest versions"])
def test_an_install_trains_and_opens_the_dashboard(way, tmp_path, browser):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    pip, glassnet = tmp_path / "env/bin/pip", tmp_path / "env/bin/glassnet"
    source = f"git+{ROOT.as_uri()}"
    if way == "folder of wheels":
        run(pip, "wheel", "--wheel-dir", "wheels", source, cwd=tmp_path)
        run(pip, "install", "--no-index", "--find-links", "wheels", "glassnet", cwd=tmp_path)
    else:
        declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
        lowest = [line.replace(">=", "==") for line in declared] if "lowest" in way else []
        run(pip, "install", source, *lowest, cwd=tmp_path)
    files = run(pip, "show", "--files", "glassnet", cwd=tmp_path).partition("Files:")[2].split()
    assert {re.split("[/-]", file)[0] for file in files} == {"glassnet", ".."}
    use(glassnet, (glassnet, "--port"), tmp_path, browser)


def use(glassnet, dashboard, cwd, browser):
    result = json.loads(run(glassnet, "train", "--preset", "quick-cnn", "--json", cwd=cwd))
    assert result["test_accuracy"] > 0.988
    run(glassnet, "export", result["run"], "--format", "onnx", "--output", "m.onnx", cwd=cwd)
    run(glassnet, "sweep", "--preset", "linear", "--trials", 2, "--epochs", 2, cwd=cwd)
    refused = refusal(
        glassnet, "export", result["run"], "--format", "keras", "--output", "m.keras", cwd=cwd
    )
    assert "TensorFlow" in refused and refused.count("\n") == 1

    with serve(dashboard, cwd=cwd) as (address, _), browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.goto(f"{address}/?preset=linear&epochs=3")
        button = page.get_by_role("button", name="Train", exact=True)
        expect(button).to_have_css("background-color", "rgb(22, 104, 184)")
        button.click()
        expect(page.locator(".figures").first).to_contain_text(re.compile("Finished.*3 of 3"))
        for name in ("Predict", "Inspect", "Evaluate", "Compare", "Data", "Learn"):
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
            expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)

        page.goto(f"{address}/learn?learn.view=check")
        expect(page.get_by_role("button", name="Check against TensorFlow")).to_be_disabled()
        page.goto(f"{address}/compare?compare.view=Export&export.format=keras")
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("needs TensorFlow")
        page.goto(f"{address}/compare")
        page.get_by_role("button", name="Race").click()
        page.get_by_role("button", name="Start the race").click()
        expect(page.get_by_role("dialog")).to_contain_text("needs TensorFlow")
