import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from engine.runs import locks
from engine.runs.archive import pack
from engine.runs.store import delete_run, find_run, list_runs
from engine.sweeps.sweep import best, list_sweeps

ODD_NAME = "![x](//x.invalid/x.png) <b>猫</b>"


def press(app, name):
    app.get_by_role("button", name=name).last.click()


def legend(app):
    return app.locator(".st-key-overlay .legendtext")


def tick(app, row):
    app.get_by_test_id("stDataFrame").first.scroll_into_view_if_needed()
    box = app.get_by_test_id("stDataFrame").first.bounding_box()
    app.mouse.move(box["x"] + 10, box["y"] + 50 + 30 * row)
    app.mouse.click(box["x"] + 16, box["y"] + 50 + 30 * row, delay=50)


def test_a_teacher_imports_compares_renames_and_deletes(app, trained, home, tmp_path):
    run = trained("linear", epochs=1)
    files = [tmp_path / f"{name}.glassnet" for name in ("ada", "ben", "cut")]
    for path, end in zip(files, (None, None, 999), strict=True):
        path.write_bytes(pack(run)[:end])
    name = run.name
    delete_run(run)

    app.goto("/compare")
    press(app, "Import runs")
    app.locator("input[type=file]").set_input_files(files)
    expect(app.get_by_role("checkbox", name="Put each file")).to_be_checked()
    expect(app.get_by_role("dialog").get_by_role("progressbar")).to_have_count(0)
    app.get_by_role("button", name="Import", exact=True).click()
    expect(app.get_by_text("cut.glassnet cannot be imported")).to_be_visible()
    expect(legend(app)).to_have_text([f"ben: {name}", f"ada: {name}"])

    tick(app, 0)
    expect(legend(app)).to_have_text([f"ada: {name}"])
    press(app, "Rename")
    app.get_by_label("New name").fill(ODD_NAME)
    press(app, "Save")
    expect(legend(app)).to_have_text([ODD_NAME])

    broken = shutil.copytree(find_run(ODD_NAME).folder, home / "runs" / "0-broken")
    (broken / "run.json").write_text("{")
    (broken / "name.txt").unlink()
    press(app, "Delete")
    press(app, "Delete 1 run")
    expect(legend(app)).to_have_text([f"ben: {name}"])
    expect(app.get_by_text("is damaged: run.json")).to_be_visible()
    press(app, "Delete")
    press(app, "Delete it for good")
    expect(app.get_by_text("Runs that do not open")).to_have_count(0)
    assert not broken.exists()

    delete_run(*list_runs())  # as another tab would
    app.get_by_role("radio", name="Seconds").click()
    expect(app.get_by_text("There are no runs yet")).to_be_visible()


@pytest.mark.soak
def test_find_a_rate_sweep_through_a_reload_repeat_and_export(app):
    app.goto("/compare?preset=linear&epochs=1&train_images=2000&compare.view=Sweep")
    press(app, "Find a rate")
    use = app.get_by_role("button", name="Use 0.")
    rate = use.inner_text().split()[-1]
    use.click()
    expect(app).to_have_url(re.compile(f"learning_rate={rate}"))

    app.get_by_role("link", name="Compare").click()
    app.get_by_role("tab", name="Sweep").click()
    app.get_by_role("spinbutton", name="Trials").fill("3")
    with locks.turn_to_train():
        press(app, "Start the sweep")
        expect(app.get_by_text("Waiting to start")).to_be_visible()
        app.reload()
        expect(app.get_by_text("Waiting to start")).to_be_visible()
    expect(app.get_by_text("Finished: 3 of 3")).to_be_visible()
    expect(app.locator(".st-key-coordinates .js-line")).to_have_count(3)
    winner = best(list_sweeps()[0].trials())
    press(app, "Use the best")
    expect(app).to_have_url(re.compile(f"run={winner.run.id}"))

    app.get_by_role("link", name="Compare").click()
    app.get_by_role("tab", name="Runs").click()
    press(app, "Repeat over seeds")
    with locks.turn_to_train():
        press(app, "Train them")
        expect(app.get_by_role("dialog")).to_have_count(0)
        press(app, "Rename")  # a dialog must outlast the refreshes behind it
        app.get_by_label("New name").fill("best")
    expect(legend(app).first).to_contain_text("(5 seeds)")
    press(app, "Save")
    expect(legend(app).first).to_have_text("best (5 seeds)")

    app.get_by_role("tab", name="Export").click()
    expect(app.get_by_role("button", name="Download best.onnx")).to_be_visible()
    with app.expect_download() as download:
        press(app, "Settings")
    assert json.loads(download.value.path().read_text()) == winner.config.model_dump(mode="json")
