"""Installing into a clean environment, outside the checkout and without TensorFlow: `make soak`."""

import json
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


@pytest.mark.parametrize("way", ["folder of wheels", "git", "lowest versions", "python3.13"])
def test_an_install_trains_and_opens_the_dashboard(way, tmp_path, browser):
    python = shutil.which(way) if way == "python3.13" else sys.executable
    if not python:
        pytest.skip("python3.13 is not on the path")
    run(python, "-m", "venv", "env", cwd=tmp_path)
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

    result = json.loads(run(glassnet, "train", "--preset", "quick-cnn", "--json", cwd=tmp_path))
    assert result["test_accuracy"] > 0.988
    run(glassnet, "export", result["run"], "--format", "onnx", "--output", "m.onnx", cwd=tmp_path)
    run(glassnet, "sweep", "--preset", "linear", "--trials", 2, cwd=tmp_path)
    refused = subprocess.run(
        [glassnet, "export", result["run"], "--format", "keras", "--output", "m.keras"],
        cwd=tmp_path, capture_output=True, text=True,
    )  # fmt: skip
    assert "TensorFlow" in refused.stderr and refused.stderr.count("\n") == 1

    with serve((glassnet, "--port"), cwd=tmp_path) as (address, _):
        page = browser.new_page()
        page.goto(f"{address}/?preset=linear&epochs=1")
        button = page.get_by_role("button", name="Train", exact=True)
        expect(button).to_have_css("background-color", "rgb(22, 104, 184)")
        button.click()
        page.wait_for_url(lambda url: "run=" in url and result["run"] not in url)
        expect(page.locator(".figures")).to_contain_text("1 of 1")
        for name in ("Predict", "Inspect", "Evaluate", "Compare", "Data", "Learn"):
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
            expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
