"""A class on a real hub, over HTTPS and a host name: `make soak`. `-s` shows its figures."""

import json
import os
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from math import nan
from statistics import median
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.conftest import draw, launch
from tests.browser.hub import HOST, PYTHON, running_hub
from tests.browser.test_main_job import ONE, SEVEN, png, press

pytestmark = pytest.mark.soak
STUDENTS = [f"student{i}" for i in range(int(os.environ.get("GLASSNET_SOAK_STUDENTS", "10")))]
PATIENCE = 300_000
ACTIVE = ("paused", "queued", "running")  # a new run is paused until its worker starts
STORE = ".local/share/glassnet"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    with running_hub(folder) as machine:
        for name in ("teacher", "ada", "bob", *STUDENTS):
            machine.add_user(name, "--groups", "glassnet")
        machine.add_user("stranger")
        yield machine
    assert not re.search(r'File ".*/glassnet/(engine|pages)/', (folder / "hub.log").read_text())


@pytest.fixture(scope="module")
def browser(hub):
    with sync_playwright() as playwright:
        named = f"--host-resolver-rules=MAP {HOST} 127.0.0.1"
        yield launch(playwright, named, "--no-proxy-server", "--ignore-certificate-errors")


@pytest.fixture
def visit(hub, browser):
    """`visit(name, link)` follows the link in a browser of that person's own, and logs in."""
    contexts = []

    def log_in(name, link="/", password=None):
        context = browser.new_context(base_url=hub.address, viewport={"width": 1280, "height": 720})
        context.set_default_timeout(PATIENCE)
        contexts.append(context)
        page = context.new_page()
        page.goto(link)
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(password or hub.passwords[name])
        press(page, "Sign in")
        return page

    yield log_in
    for context in contexts:
        context.close()


def arrive(page, title):
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible(timeout=PATIENCE)
    expect(page.get_by_role("button", name="Class", exact=True)).to_be_visible(timeout=PATIENCE)


def go(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    arrive(page, title)


def class_link(page):
    press(page, "Class")
    link = page.get_by_test_id("stPopoverBody").locator("code").inner_text()
    page.keyboard.press("Escape")
    return link


def test_a_teachers_link_opens_in_each_students_own_copy(hub, visit):
    teacher = visit("teacher")
    arrive(teacher, "Train")
    layers = "dense 7, relu"
    teacher.goto(f"/user/teacher/glassnet/?preset=mlp&epochs=3&layers={layers}&run=1")
    link = class_link(teacher)
    assert link.startswith(f"{hub.address}/hub/user-redirect/glassnet?")
    query = parse_qs(urlsplit(link).query)
    assert query["layers"] == [layers] and "run" not in query

    ada = visit("ada", link)
    arrive(ada, "Train")
    expect(ada.get_by_role("spinbutton", name="Epochs")).to_have_value("3")
    assert urlsplit(ada.url).path == "/user/ada/glassnet/"
    assert parse_qs(urlsplit(ada.url).query) == query

    teacher.goto("/user/teacher/glassnet/learn?learn.view=softmax")
    link = class_link(teacher)
    ada.goto(link)
    for name, page in {"ada": ada, "bob": visit("bob", link)}.items():
        arrive(page, "Learn")
        assert page.url.startswith(f"{hub.address}/user/{name}/glassnet/learn?")
        assert parse_qs(urlsplit(page.url).query)["learn.view"] == ["softmax"]


def test_all_works_under_the_prefix_beside_jupyterlab(hub, visit, mnist):
    page = visit("ada", "/hub/user-redirect/glassnet/?preset=quick-cnn")
    arrive(page, "Train")
    own, faults = f"{hub.address}/user/ada/glassnet/", []

    def check(response):
        # Under a deep link, Streamlit finds its root by trying the page's own address first.
        probe = response.url.endswith(("/_stcore/health", "/_stcore/host-config"))
        if not response.url.startswith((own, "blob:")) or (response.status >= 400 and not probe):
            faults.append((response.status, response.url))

    page.on("response", check)
    page.on("pageerror", faults.append)
    press(page, "Train")
    expect(page.locator(".figures").first).to_contain_text("Finished", timeout=PATIENCE)
    for title in ("Inspect", "Train", "Evaluate", "Compare", "Data", "Learn", "Predict"):
        for open_it in (page.get_by_role("link", name=title, exact=True).click, page.reload):
            open_it()
            arrive(page, title)
            expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
            if title in ("Train", "Evaluate", "Compare"):
                expect(page.locator(".glassnet-chart .main-svg").first).to_be_visible()
            if title in ("Train", "Inspect"):
                expect(page.get_by_role("group", name="Network diagram").first).to_be_visible()
            page.wait_for_function("[...document.images].every((image) => image.naturalWidth)")
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)

    expect(page.get_by_text("Nothing drawn")).to_be_visible()
    draw(page, SEVEN)
    expect(page.get_by_test_id("answer")).to_have_text("7")
    page.get_by_role("radio", name="Upload").click()
    files = [png(f"{i}.png", mnist.images[mnist.test[1]]) for i in range(2)]
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_test_id("answer")).to_have_text("2")
    with page.expect_download() as download:
        press(page, "Download as CSV")
    assert "0.png,2," in download.value.path().read_text("utf-8-sig")
    assert faults == []

    press(page, "Class")
    with page.expect_popup() as lab:
        page.get_by_role("link", name="JupyterLab").click()
    with lab.value.expect_popup() as launched:
        lab.value.locator(".jp-LauncherCard", has_text="Glassnet").click()
    arrive(launched.value, "Train")


def test_a_stranger_and_another_student_are_refused(hub, visit):
    arrive(visit("ada"), "Train")
    adas = "/user/ada/glassnet/"
    for name, password in [("stranger", None), ("ada", "a guess")]:
        page = visit(name, adas, password)
        expect(page.locator(".login_error")).to_be_visible()
        page.goto(f"{adas}_stcore/health")
        assert urlsplit(page.url).path == "/hub/login"
    arrive(bob := visit("bob"), "Train")
    assert bob.goto(adas).status == 403

    (server,) = (p for p in hub.processes("ada") if "socket_server" in " ".join(p.cmdline()))
    assert server.net_connections("inet") == []
    (path,) = {connection.laddr for connection in server.net_connections("unix")} - {""}
    hub.shell('chmod 755 "$(dirname "$1")"', path)  # so that the socket's own mode is on trial
    connect = (PYTHON, "-c", f"import socket; socket.socket(socket.AF_UNIX).connect({path!r})")
    assert hub.run_as("ada", *connect).returncode == 0
    for name in ("bob", "stranger"):
        assert "PermissionError" in hub.run_as(name, *connect).stderr
        assert "denied" in hub.run_as(name, "ls", f"/home/ada/{STORE}").stderr
    assert "denied" in hub.run_as("ada", "touch", "/opt/glassnet/shared/mnist/images.npy").stderr


def usage(hub, name):
    """Megabytes, with a shared page split among its users, and core-seconds so far."""
    total = Counter()
    for process in hub.processes(name):
        with suppress(psutil.NoSuchProcess):
            total["MB"] += process.memory_full_info().pss / 1e6
            total["seconds"] += sum(process.cpu_times()[:4])  # with children that have ended
    return total


def stored_runs(hub, name):
    files = hub.path(f"/home/{name}/{STORE}/runs").glob("[!.]*/state.json")
    return {file.parent.name: json.loads(file.read_text()) for file in files}


def watch(hub, peak, reached):
    """Fills in each student's most memory, and the seconds and usage at 99%, until all runs end."""
    states, deadline = {}, time.monotonic() + 3600
    while len(states) < len(STUDENTS) or any(s["status"] in ACTIVE for s in states.values()):
        assert time.monotonic() < deadline, "the class is stuck"
        for name in STUDENTS:
            now = usage(hub, name)
            peak[name] = max(peak[name], now["MB"])
            for run, state in stored_runs(hub, name).items():
                states[name] = state
                if (state["val_accuracy"] or 0) >= 0.99 and name not in reached:
                    began = hub.path(f"/home/{name}/{STORE}/runs/{run}/run.json").stat().st_mtime
                    reached[name] = time.time() - began, now
        time.sleep(2)
    return states


def seconds_to_answer(page):
    expect(page.get_by_text("Nothing drawn")).to_be_visible(timeout=PATIENCE)
    draw(page, ONE)
    lifted = time.monotonic()
    expect(page.get_by_test_id("answer")).to_have_text("1")
    waited = time.monotonic() - lifted
    press(page, "Clear")
    return waited


def test_a_class_trains_and_draws_at_once(hub, visit):
    pages = {name: visit(name) for name in STUDENTS}
    for page in pages.values():
        arrive(page, "Train")
        expect(page.get_by_role("button", name="Train", exact=True)).to_be_enabled()
    before = {name: usage(hub, name) for name in STUDENTS}
    peak, reached, waits = Counter(), {}, []
    watcher = ThreadPoolExecutor(1).submit(watch, hub, peak, reached)  # browsers would delay it
    for page in pages.values():
        press(page, "Train")
    for page in pages.values():
        page.wait_for_url(re.compile("run="))
        go(page, "Predict")
    for turn, (name, page) in enumerate(cycle(pages.items())):
        while not watcher.done() and not any(s["epoch"] for s in stored_runs(hub, name).values()):
            page.wait_for_timeout(500)  # until there are trained weights to draw for
        if (over := watcher.done()) and turn >= len(pages):
            break
        waited = seconds_to_answer(page)
        waits += [] if over else [waited]
        page.wait_for_timeout(1000)
    states, after = watcher.result(), {name: usage(hub, name) for name in STUDENTS}

    assert {state["status"] for state in states.values()} == {"finished"}
    assert set(reached) == set(STUDENTS)
    assert len({state["weights_digest"] for state in states.values()}) == 1
    for name, page in pages.items():
        page.get_by_role("combobox", name="Run").click()
        expect(page.get_by_role("option")).to_have_count(1)
        assert parse_qs(urlsplit(page.url).query)["run"] == list(stored_runs(hub, name))
        assert not hub.path(f"/home/{name}/{STORE}/cache/mnist").exists()

    print(f"\n{len(STUDENTS)} students and their browsers on {os.cpu_count()} cores: median, most")
    for what, values in {
        "MB, on arriving": [before[name]["MB"] for name in STUDENTS],
        "MB, training and drawing": peak.values(),
        "MB, afterwards": [after[name]["MB"] for name in STUDENTS],
        "Seconds to 99% on validation": [seconds for seconds, _ in reached.values()],
        "Core-seconds to 99%": [reached[n][1]["seconds"] - before[n]["seconds"] for n in STUDENTS],
        "Core-seconds in all": [after[n]["seconds"] - before[n]["seconds"] for n in STUDENTS],
        "Seconds from pen-up to answer": waits or [nan],
    }.items():
        print(f"{what:32}{median(values):8.1f}{max(values):8.1f}")
    print(f"{len(waits)} drawings were made while the class was training")
