"""A real server and a real Chromium. `app` is a page on a fresh server with this test's store."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
expect.set_options(timeout=60_000)


@contextmanager
def serve(command=(sys.executable, "-m", "engine", "--port"), cwd=ROOT, log=None):
    """Starts the dashboard on a free port, and gives its address and its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    server = subprocess.Popen(
        [*command, str(port)], cwd=cwd, env=environment, stdout=subprocess.DEVNULL, stderr=log
    )
    try:
        for _ in range(1200):
            assert server.poll() is None, "the server did not start"
            with suppress(OSError), urllib.request.urlopen(f"{address}/_stcore/health"):
                break
            time.sleep(0.05)
        yield address, server
    finally:
        server.kill()
        server.wait()


def launch(playwright, *options):
    """The Chromium on the path, or else Playwright's own."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=[*QUIET, *options])


def camera_from(video):
    """Chromium's options for playing a file of JPEGs as its camera, at 30 frames a second."""
    return "--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={video}"


def draw(page, strokes):
    """Draws strokes of (x, y) in 0..1 on the page's pad, with the mouse."""
    pad = page.get_by_role("img", name="Drawing pad")
    pad.scroll_into_view_if_needed()
    box = pad.bounding_box()
    for stroke in strokes:
        points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in stroke]
        page.mouse.move(*points[0])
        page.mouse.down()
        for point in points[1:]:
            page.mouse.move(*point)
        page.mouse.up()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def app(browser, home, tmp_path):
    """Use `app.goto("/predict")` and `app.draw(strokes)`.

    The test fails if the server logs a traceback or the page asks any other host for anything.
    """
    log = tmp_path / "server.log"
    with log.open("w") as file, serve(log=file) as (address, server):
        context = browser.new_context(base_url=address, viewport={"width": 1280, "height": 720})
        context.set_default_timeout(60_000)
        outside = []
        local = (address, "data:", "blob:")
        context.on("request", lambda sent: sent.url.startswith(local) or outside.append(sent.url))
        page = context.new_page()
        page.draw = lambda strokes: draw(page, strokes)
        page.server = server
        yield page
        context.close()
    assert outside == []
    assert "Traceback" not in log.read_text(), log.read_text()
