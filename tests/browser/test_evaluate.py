"""What only a browser can show: clicks on the matrix, reloads, and the button that mends a run."""

import re

from playwright.sync_api import expect

from engine import list_runs
from engine.explain.evaluation import evaluate
from engine.explain.snapshot import Snapshot

SMALL = {"layers": "dense 16, relu", "epochs": 3, "train_images": 4000}


def test_a_chosen_cell_outlasts_tabs_and_reloads(app, trained):
    run = trained("mlp", **SMALL)
    result = evaluate(Snapshot.of(run), "test")
    app.goto("/evaluate")
    app.get_by_role("radio", name="Test").click()
    expect(app.get_by_text(f"{len(result.find()):,} mistakes, the surest")).to_be_visible()

    count = len(result.find(7, 7))
    cell = app.locator(".heatmap-label").get_by_text(str(count), exact=True).last.bounding_box()
    app.mouse.move(x := cell["x"] + cell["width"] / 2, y := cell["y"] + cell["height"] / 2)
    expect(app.locator(".hovertext")).to_be_visible()  # Plotly wants a hover before a click
    app.mouse.click(x, y)
    chosen, box = (
        app.get_by_text(f"{count:,} images of 7 read as 7"),
        app.locator(".shapelayer path"),
    )
    expect(chosen).to_be_visible()

    app.get_by_role("tab", name="Scores").click()
    expect(app.get_by_text("confidence and accuracy differ")).to_be_visible()
    app.reload()
    expect(app.get_by_text("confidence and accuracy differ")).to_be_visible()
    app.get_by_role("tab", name="Confusion matrix").click()
    expect(chosen).to_be_visible()
    expect(box).to_have_count(1)
    app.get_by_role("button", name="All mistakes").click()
    expect(box).to_have_count(0)


def test_the_fix_button_trains_one_sound_run(app, trained):
    faulty = trained("mlp", initialisation="zeros", **SMALL)
    app.goto("/")
    expect(app.get_by_text("Identical units.")).to_be_visible()
    app.get_by_role("button", name="Start from random weights").dblclick()
    expect(app).not_to_have_url(re.compile(faulty.id))
    expect(app.get_by_text("Identical units.")).to_be_hidden()
    expect(app.get_by_text("Finished", exact=True)).to_be_visible()
    (fixed,) = (run for run in list_runs() if run != faulty)
    assert fixed.config == faulty.config.replace(initialisation="he")
    assert fixed.state().val_accuracy > 0.7
