import csv

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.drawing import sketch
from benchmarks.reading import draw_strokes
from engine.data.catalog import load_dataset
from engine.predict.answers import classify
from engine.runs.store import list_runs
from tests.data.importers.samples import contents, expected, pictures, rows, table, zipped

SHAPES = ("circle", "square", "triangle")


def upload(app, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    app.locator("input[type=file]").set_input_files(file)


def test_import_with_a_preview_and_answer_a_table_with_no_labels(app, trained, mnist):
    run, names = trained("linear", epochs=1), ["<img src=x>", "![a](b)"] * 12
    app.goto("/data")
    expect(app.locator(".classes b")).to_have_text(list("0123456789"))
    app.get_by_role("radio", name="Import").click()
    upload(app, "pets.zip", zipped(pictures(labels=names) | {"notes.doc": b""}))
    expect(app.get_by_text("1 skipped")).to_be_visible()
    expect(app.locator(".classes b")).to_have_text(sorted(set(names)))
    app.get_by_role("button", name="Save dataset").dblclick()
    expect(app.get_by_role("button", name="Train on it")).to_be_visible()
    expect(app.locator(".classes b")).to_have_text(sorted(set(names)))
    assert sorted(contents(load_dataset("pets"))) == sorted(expected(labels=names))
    assert "dataset=pets" in app.url and "batch_size=4" in app.url
    expect(app.get_by_text("already a dataset")).to_have_count(0)

    app.get_by_role("radio", name="Import").click()
    files = pictures("{label}/{n}.png", labels=["a/x", "a/y", "b/z"] * 8)
    upload(app, "two.zip", zipped(files))
    app.get_by_text("the names of the level 2 folders").click()
    expect(app.locator(".classes b")).to_have_text(list("xyz"))
    app.get_by_role("button", name="Save dataset").click()
    expect(app.get_by_role("button", name="Train on it")).to_be_visible()
    app.reload()
    expect(app.get_by_text("The labels come from the names of the level 2")).to_be_visible()

    app.get_by_role("radio", name="Import").click()
    upload(app, "writers.zip", zipped(pictures(labels=["a/x", "a/y", "b/x", "b/y"] * 6)))
    expect(app.locator(".classes b")).to_have_text(list("xy"))
    app.get_by_role("button", name="Use other labels").click()
    app.get_by_text("the names of the level 1 folders").click()
    expect(app.locator(".classes b")).to_have_text(list("ab"))
    app.get_by_role("button", name="Save dataset").click()
    expect(app.get_by_role("button", name="Train on it")).to_be_visible()

    app.get_by_role("radio", name="Import").click()
    upload(app, "test.csv", table([row[1:] for row in rows(mnist.images[:9], range(9))]))
    with app.expect_download() as download:
        app.get_by_role("button", name="Download the answers").click()
    answers = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    wanted = run.model().probabilities(mnist.images[:9]).argmax(axis=1).tolist()
    assert [int(row["label"]) for row in answers] == wanted


@pytest.mark.parametrize(
    ("each", "enough"), [(2, 0.6), pytest.param(10, 0.9, marks=pytest.mark.soak)]
)
def test_three_drawn_shapes_are_learnt(app, each, enough):
    rng = np.random.default_rng(3)
    app.goto("/data")
    app.get_by_role("radio", name="Draw").click()
    app.get_by_role("button", name="Start").click()
    for label, shape in enumerate(SHAPES):
        app.get_by_role("radio", name=shape).click()
        for done in range(each):
            size = rng.uniform(0.3, 0.8)
            app.draw([np.array(stroke)[::2] * size + 0.1 for stroke in sketch(shape, rng)])
            app.get_by_role("button", name=f"Keep as {shape}").click()
            expect(app.locator(".removable img")).to_have_count(each * label + done + 1)
    assert len(load_dataset("shapes").images) == 3 * each
    app.get_by_role("button", name="Train").click()
    expect(app.get_by_text("Finished")).to_be_visible()
    model = list_runs()[0].model()
    right = [classify(model, draw_strokes(sketch(s, rng), rng)).label == s for s in SHAPES * 20]
    assert np.mean(right) >= enough
