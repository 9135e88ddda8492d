"""Pen strokes through the real canvas, beside the same strokes drawn without a browser.

python -m benchmarks.replay RUN STROKES.jsonl [COUNT]
"""

import json
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.reading import draw_strokes
from engine import classify, find_run
from tests.browser.conftest import draw, launch, serve


def main(name: str, file: str, count: str = "100") -> None:
    run, rng = find_run(name), np.random.default_rng(0)
    lines = Path(file).read_text("utf-8").splitlines()
    digits = [json.loads(lines[i]) for i in rng.permutation(len(lines))[: int(count)]]
    right = {"canvas": 0, "offline": 0}
    with serve() as (address, _), sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.goto(f"{address}/predict?run={run.id}")
        for digit in digits:
            size = rng.uniform(0.3, 0.9)
            corner = rng.uniform(0.04, 0.96 - size, 2)
            page.get_by_role("slider", name="Pen width").fill(str(int(rng.uniform(4, 26 * size))))
            draw(page, [(corner + size * np.array(stroke)).tolist() for stroke in digit["strokes"]])
            page.wait_for_function(
                "pad => !pad.pad.waitingFor", arg=page.locator(".pad").element_handle()
            )
            page.locator("[data-test-script-state=notRunning]").wait_for()
            right["canvas"] += page.get_by_test_id("answer").inner_text() == str(digit["label"])
            offline = classify(run.model(), draw_strokes(digit["strokes"], rng), pad=True)
            right["offline"] += offline.label == str(digit["label"])
            page.get_by_role("button", name="Clear").click()
            page.get_by_text("Nothing drawn yet").wait_for()
    print(f"Right, of {len(digits)}: {right}")


if __name__ == "__main__":
    main(*sys.argv[1:])
