"""Long trials of the real thing: `make soak`."""

import os
import random
import subprocess
import sys
import time
from statistics import median

import psutil
import pytest
from playwright.sync_api import expect

from engine import create_run, list_runs, preset, train
from engine.runs import control
from engine.runs.store import delete_run
from tests.browser.conftest import draw, serve

pytestmark = pytest.mark.soak
MINUTES = float(os.environ.get("GLASSNET_SOAK_MINUTES", "30"))


def gone(processes):
    """Whether all have ended, given a moment."""
    for _ in range(200):
        try:
            processes = [p for p in processes if p.is_running() and p.status() != "zombie"]
        except psutil.NoSuchProcess:
            continue
        if not processes:
            return True
        time.sleep(0.05)
    return False


def test_fifty_kills_lose_no_epoch_and_change_no_weight(browser, monkeypatch):
    """Epochs are so short that many kills fall within a checkpoint."""
    monkeypatch.setenv("GLASSNET_CORES", "2")
    config = preset("mlp", epochs=1000, train_images=512, shift=1)
    run, chance, page = create_run(config), random.Random(0), browser.new_page()

    def kill_at_random(victim):
        while run.state().status != "running":
            time.sleep(0.01)
        time.sleep(chance.uniform(0, 0.3))
        family, reported = victim.children(recursive=True), run.state().epoch
        victim.kill()
        assert gone([victim, *family])
        control.wait(run)
        assert run.state().status == "interrupted"
        assert run.checkpoint().epoch >= reported
        assert run.model().weights.any()

    for kill in range(50):
        if kill % 5:
            control.start(run)
            kill_at_random(
                next(p for p in psutil.Process().children() if run.id in " ".join(p.cmdline()))
            )
        else:
            with serve() as (address, server):
                page.goto(address)
                page.get_by_role("button", name="Resume").click()
                kill_at_random(psutil.Process(server.pid))
    assert train(run).weights_digest == train(create_run(config)).weights_digest
    assert not list(run.folder.rglob("*.part"))


def test_ten_tabs_and_a_terminal_share_one_store(app):
    tabs = [app, *(app.context.new_page() for _ in range(9))]
    for tab in tabs:
        tab.goto("/?preset=linear&epochs=3")
        expect(tab.get_by_role("button", name="Train", exact=True)).to_be_visible()
    command = [sys.executable, "-m", "engine", "train", "--preset", "linear", "--epochs", "3"]
    terminal = subprocess.Popen(command)
    for tab in tabs:
        tab.get_by_role("button", name="Train", exact=True).click()
    deadline = time.monotonic() + 300
    while (statuses := [run.state().status for run in list_runs()]) != ["finished"] * 11:
        assert time.monotonic() < deadline and set(statuses) <= {
            "paused",
            "queued",
            "running",
            "finished",
        }
        running = [run for run in list_runs() if run.state().status == "running"]
        assert sum(run.state().status == "running" for run in running) <= 1
        time.sleep(0.1)
    assert terminal.wait() == 0
    assert len({run.state().weights_digest for run in list_runs()}) == 1

    control.start(endless := create_run(preset("linear", epochs=100_000)))
    app.goto(f"/?run={endless.id}")
    expect(app.locator(".figures").first).to_contain_text("Running")
    delete_run(endless)
    expect(app.get_by_text("This run has been deleted")).to_be_visible()
    app.get_by_role("button", name="Open the newest run").click()
    expect(app.locator(".figures").first).to_contain_text("Finished")


def test_server_memory_stays_level_while_training_and_drawing(app):
    control.start(run := create_run(preset("lenet", epochs=100_000, schedule="constant")), cores=1)
    app.goto("/")
    pad = app.context.new_page()
    pad.goto("/predict")
    server, chance = psutil.Process(app.server.pid), random.Random(0)
    sizes, end = [], time.monotonic() + 60 * MINUTES
    while time.monotonic() < end:
        draw(pad, [[(chance.uniform(0.1, 0.9), chance.uniform(0.1, 0.9)) for _ in range(6)]])
        expect(pad.get_by_test_id("answer")).to_be_visible()
        pad.get_by_role("button", name="Clear").click()
        pad.wait_for_timeout(1000)
        sizes.append(server.memory_info().rss / 1e6)
    delete_run(run)
    third = len(sizes) // 3
    early, late = median(sizes[:third]), median(sizes[-third:])  # single samples can spike
    print(f"{len(sizes)} drawings; server memory {early:.0f} MB early and {late:.0f} MB late")
    assert late < 1.1 * early
