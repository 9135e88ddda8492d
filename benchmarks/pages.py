"""The dashboard in Chromium, against a bare Streamlit app."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.report import heading, in_turn, row, seconds
from benchmarks.training import our_speed, trained
from engine import create_run, list_runs, preset
from engine.runs import control
from engine.runs.store import delete_run
from pages.components.navigation import PAGES
from tests.browser.conftest import launch, serve

IDLE = "document.querySelector('[data-test-script-state=notRunning]')"
TRAIN_BUTTON = "[data-testid=stMain] button[kind=primary]"
STOPWATCH = """(diagram) => {
    addEventListener("pointermove", () => { window.lifted = performance.now(); }, true);
    const drawn = () => requestAnimationFrame(() => { window.drawn = performance.now(); });
    if (diagram) new MutationObserver(drawn).observe(diagram, { attributeFilter: ["data-drawn"] });
    new MutationObserver(() => {
        const shown = document.querySelector(".answer")?.innerHTML;
        if (shown !== window.shown) [window.shown, window.answered] = [shown, performance.now()];
    }).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


@contextmanager
def fresh_page(browser: Browser, bare: bool = False) -> Iterator[Page]:
    """A new server, and a browser with an empty cache."""
    script = "benchmarks/bare_app.py" if bare else "dashboard.py"
    with serve((sys.executable, "-m", "streamlit", "run", script, "--server.port")) as (address, _):
        context = browser.new_context(base_url=address, viewport={"width": 1280, "height": 720})
        yield context.new_page()
        context.close()


def wait_for(page: Page, condition: str) -> None:
    page.wait_for_function(condition, polling=20)


def first_paint(browser: Browser, bare: bool, shown: str = "h1") -> float:
    """From `streamlit run` until the page's heading, or something else, shows."""
    start = time.perf_counter()
    with fresh_page(browser, bare) as page:
        page.goto("/", wait_until="commit")
        wait_for(page, f"document.querySelector('{shown}')")
        return time.perf_counter() - start


def first_point(browser: Browser) -> float:
    with fresh_page(browser) as page:
        page.goto("/")
        button = page.get_by_role("button", name="Train", exact=True)
        button.hover()
        page.wait_for_timeout(2500)  # a user reads the page first
        drawn = "document.querySelector('.glassnet-chart')?.data?.[1].x.length"
        taken = seconds(lambda: (page.mouse.down(), page.mouse.up(), wait_for(page, drawn)))
    for run in list_runs():
        control.wait(run)
        shutil.rmtree(run.folder)
    return taken


def pen_up(page: Page, path: str, has_diagram: bool = True) -> float:
    """From the last movement of a stroke until its answer shows and the diagram is redrawn."""
    page.goto(path)
    page.get_by_role("button", name="Clear").click()  # the pad keeps an earlier round's strokes
    box = page.get_by_role("img", name="Drawing pad").bounding_box()
    assert box
    diagram = page.get_by_role("group", name="Network diagram")
    page.evaluate(STOPWATCH, diagram.element_handle() if has_diagram else None)
    delays = []
    for stroke in range(14):
        page.mouse.move(box["x"] + 150, box["y"] + 60)
        page.mouse.down()
        page.wait_for_timeout(1500 if stroke == 0 else 200)
        page.mouse.move(box["x"] + 60 + 14 * stroke, box["y"] + 250 - 5 * stroke)
        page.mouse.up()
        page.wait_for_timeout(350)
        shown = page.evaluate("Math.max(window.answered, window.drawn ?? 0) - window.lifted")
        delays.append(shown / 1000)
    return median(delays[2:])


def pen_up_while_training(page: Page) -> float:
    control.start(endless := create_run(preset(epochs=1000)))
    delay = pen_up(page, f"/predict?run={endless.id}")
    page.goto("about:blank")
    delete_run(endless)
    return delay


def open_page(page: Page, name: str) -> float:
    def go() -> None:
        page.evaluate("link => link.click()", link)
        wait_for(page, f"document.querySelector('h1')?.innerText == '{name.title()}' && {IDLE}")

    link = page.get_by_role("link", name=name.title(), exact=True).element_handle()
    taken = seconds(go)
    time.sleep(0.5)
    return taken


def page_times(browser: Browser) -> dict[str, float]:
    with fresh_page(browser) as page:
        page.goto("/learn")
        turns = {name: partial(open_page, page, name) for name in PAGES}
        in_turn(turns, rounds=1)
        return in_turn(turns)


def speed_while_watched(page: Page, watched: bool) -> float:
    run = create_run(preset("lenet", epochs=6))
    page.goto(f"/?run={run.id}" if watched else "about:blank")
    if not watched:
        return our_speed(run.config)
    page.wait_for_timeout(3000)
    page.get_by_role("button", name="Resume").click()
    time.sleep(1)
    while run.busy:
        time.sleep(0.3)
    return run.state().images_per_second or 0


def compare(title: str, ours: float, baseline: float, unit: float = 1000) -> None:
    row(title, f"{ours * unit:,.0f}", f"{baseline * unit:,.0f}", f"{ours / baseline:.2f}×")


def main() -> None:
    shutil.rmtree(trained(preset(epochs=1, train_images=100)).folder)  # unpacks the data
    with sync_playwright() as playwright:
        browser = launch(playwright)
        heading("In the browser, ms", "Glassnet", "Baseline", "Ratio")
        starts = {"ours": [False], "bare": [True], "ready": [False, TRAIN_BUTTON]}
        paints = in_turn({k: partial(first_paint, browser, *how) for k, how in starts.items()}, 7)
        compare("First paint, against an empty app", paints["ours"], paints["bare"])
        compare("Until Train can be pressed, against the same", paints["ready"], paints["bare"])
        point = median(first_point(browser) for _ in range(3))
        compare("Train pressed to first point, against first paint", point, paints["ours"])

        run = trained(preset(epochs=1))
        with fresh_page(browser) as page, fresh_page(browser, bare=True) as bare:
            pens = in_turn(
                {
                    "echo": partial(pen_up, bare, "/?echo=1", has_diagram=False),
                    "idle": partial(pen_up, page, f"/predict?run={run.id}"),
                    "busy": partial(pen_up_while_training, page),
                }
            )
            compare("Pen-up to answer and diagram, against an echo", pens["idle"], pens["echo"])
            compare("The same while training, against an idle echo", pens["busy"], pens["echo"])
            speeds = in_turn({on: partial(speed_while_watched, page, on) for on in (True, False)})
            compare("Images a second with the Train page open, and closed", *speeds.values(), 1)

        trained(preset("mlp", epochs=2, train_images=500))
        few = page_times(browser)
        for copy in range(500):
            shutil.copytree(run.folder, run.folder.with_name(f"0-{copy}"), copy_function=os.link)
        trained(preset("mlp", epochs=1000, train_images=500))
        many = page_times(browser)
        heading(
            "Opening a page, ms",
            "500 runs, the chosen one of 1,000 epochs",
            "A few short runs",
            "Ratio",
        )
        for name in PAGES:
            compare(name.title(), many[name], few[name])
