"""What only a browser can show: clicks on charts, playback, and buttons that start runs."""

import re

from playwright.sync_api import expect

from engine import create_run, list_runs, preset, train
from engine.explain.embedding import embedding
from engine.explain.evaluation import evaluate
from engine.explain.snapshot import Moment
from engine.runs import control, locks

SMALL = {"layers": "dense 16, relu", "epochs": 3, "train_images": 4000}


def click_centre(page, element):
    """Plotly lays a sheet over its marks, and wants a hover before a click."""
    box = element.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    expect(page.locator(".hovertext")).to_be_visible()
    page.mouse.click(x, y)


def test_inspecting_and_evaluating_a_run(app, trained, mnist):
    other, run = trained("linear", epochs=1), trained("mlp", **SMALL)
    in_use = f"Using {run.weights_in_use()}."
    app.goto(f"/inspect?run={run.id}")
    expect(app.get_by_text(in_use)).to_be_visible()
    tiles = app.locator(".tiles img")
    learned = tiles.get_attribute("src")
    app.get_by_role("slider").press("Home")
    expect(app.get_by_text("Using the start.")).to_be_visible()
    expect(tiles).not_to_have_attribute("src", learned)
    app.get_by_role("button", name="Play").click()
    expect(app.get_by_text(in_use)).to_be_visible()
    expect(app.get_by_role("button", name="Play")).to_be_visible()
    expect(tiles).to_have_attribute("src", learned)

    app.get_by_role("tab", name="Map").click()
    rows, points, _ = embedding(Moment.of(run), "PCA")
    outermost = int(points[:, 0].argmax())
    click_centre(app, app.locator(".scatterlayer .point").nth(outermost))
    expect(app.get_by_label("Click a point")).to_have_value(str(outermost + 1))
    expect(app.get_by_text(f"Labelled {mnist.labels[rows[outermost]]},")).to_be_visible()

    app.get_by_role("link", name="Evaluate").click()
    result = evaluate(Moment.of(run), "validation")
    expect(app.get_by_text(f"{result.accuracy:.2%}", exact=True)).to_be_visible()
    count = result.confusion()[7, 7]
    click_centre(app, app.locator(".heatmap-label").get_by_text(str(count), exact=True))
    expect(app.get_by_text(f"{count:,} images of 7 read as 7")).to_be_visible()
    app.get_by_role("radio", name="Test").click()
    expect(app.get_by_text(f"{run.state().test_accuracy:.2%}", exact=True)).to_be_visible()

    app.get_by_role("tab", name="Calibration").click()
    expect(app.get_by_text("confidence and accuracy differ")).to_be_visible()
    app.get_by_role("combobox", name="Run").click()
    app.get_by_role("option", name=other.name).click()
    expect(app.get_by_text(f"logits by {other.state().temperature:.2f}")).to_be_visible()


def test_a_page_catches_up_when_training_ends(app):
    run = create_run(preset("mlp", **SMALL))
    train(run, one_epoch=True)
    with locks.turn_to_train(lambda: False):  # keeps the run in the queue
        control.start(run)
        app.goto("/evaluate")
        expect(app.get_by_text("is still training: 1 of 3 epochs done")).to_be_visible()
        expect(app.get_by_text("Using epoch 1,")).to_be_visible()
    expect(app.get_by_text("Using epoch 3,")).to_be_visible()
    expect(app.get_by_text("is still training")).to_be_hidden()


def test_the_fix_button_trains_a_sound_run(app, trained):
    faulty = trained("mlp", initialisation="zeros", **SMALL)
    app.goto("/")
    expect(app.get_by_text("Identical units.")).to_be_visible()
    app.get_by_role("button", name="Start from random weights").click()
    expect(app).not_to_have_url(re.compile(faulty.id))
    expect(app.get_by_text("Identical units.")).to_be_hidden()
    expect(app.get_by_text("Predictions and the test score use")).to_be_visible()
    fixed = next(run for run in list_runs() if run != faulty)
    assert fixed.config == faulty.config.replace(initialisation="he")
    expect(app.get_by_text("Finished", exact=True)).to_be_visible()
    assert fixed.state().val_accuracy > 0.7
