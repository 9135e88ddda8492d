"""What the user made stays, through double clicks, reloads and Back."""

import re

from playwright.sync_api import expect

from engine import list_runs
from engine.data.drawn import drawn_datasets, start_drawn_dataset
from tests.browser.test_main_job import ONE, SEVEN, png, press


def pick(app, box, option):
    app.get_by_role("combobox", name=box).hover()  # scrolling to it would close an open list
    app.wait_for_timeout(300)
    app.get_by_role("combobox", name=box).click()
    app.get_by_role("option", name=option).click()


def test_settings_choices_and_drawings(app):
    start_drawn_dataset("marks", ["one", "seven"])
    app.goto("/?preset=linear&layers=dense+9")
    pick(app, "Preset", "A famous classic")
    expect(app).to_have_url(re.compile(r"\?preset=lenet$"))
    app.get_by_test_id("stSidebar").get_by_role("button", name="Undo").click()
    expect(app).to_have_url(re.compile(r"layers=dense\+9"))
    epochs = app.get_by_role("spinbutton", name="Epochs")
    epochs.fill("0")
    press(app, "Train")
    expect(app.get_by_test_id("stSidebar").get_by_role("alert")).to_contain_text("not 0")
    expect(epochs).to_have_value("0")
    for box, typed in (("Epochs", "3"), ("Batch size", "100")):
        app.get_by_role("spinbutton", name=box).fill(typed)
        app.keyboard.press("Enter")
        expect(app).to_have_url(re.compile(f"={typed}"))
    assert list_runs() == []

    app.get_by_role("link", name="Data").click()
    app.get_by_role("radio", name="Draw").click()
    drawings = app.locator(".removable img")
    for done, (name, strokes) in enumerate([("one", ONE), ("seven", SEVEN), ("seven", ONE)]):
        app.get_by_role("radio", name=name).click()
        app.draw(strokes)
        app.get_by_role("button", name=f"Keep as {name}").dblclick()
        expect(drawings).to_have_count(done + 1)
    app.get_by_role("button", name="Remove seven 1").dblclick()
    expect(drawings).to_have_count(2)
    press(app, "Put it back")
    expect(drawings).to_have_count(3)
    press(app, "Rename class")
    app.get_by_role("textbox", name="New name").fill("7")
    press(app, "Rename it")
    expect(app.get_by_role("button", name="Keep as 7")).to_be_visible()
    assert drawn_datasets()["marks"].dataset().counts.sum(axis=1).tolist() == [1, 2]

    app.reload()
    expect(app.get_by_role("button", name="Keep as 7")).to_be_visible()
    drawn_datasets()["marks"].remove_class(1)  # as from another tab
    app.draw(SEVEN)
    expect(app.get_by_role("button", name="Choose a class")).to_be_disabled()
    app.go_back()
    expect(app.get_by_role("radio", name="Browse")).to_be_checked()
    app.go_back()
    expect(epochs).to_have_value("3")
    expect(app.get_by_role("spinbutton", name="Batch size")).to_have_value("100")


def test_uploads_and_the_drawing_outlast_teaching(app, trained, mnist):
    run = trained("linear", epochs=1)
    app.goto("/predict")
    app.get_by_role("radio", name="Upload").click()
    files = [png(f"{n}.png", mnist.images[mnist.test[n]]) for n in (1, 0)]
    files.append({"name": "cut.gz", "mimeType": "application/gzip", "buffer": b"\x1f\x8bxx"})
    app.locator("input[type=file]").set_input_files(files)
    answer = app.get_by_test_id("answer")
    expect(answer).to_have_text("2")
    app.get_by_role("radio", name="Draw").click()
    app.draw(ONE)
    expect(answer).to_have_text("1")
    app.get_by_text("Wrong? Teach it").click()
    pick(app, "The right answer is", "7")
    press(app, "Keep this example")
    expect(app.get_by_text("7, read as 1")).to_be_visible()
    app.get_by_role("button", name="Teach a copy").dblclick()
    expect(app.get_by_role("combobox", name="Run")).to_have_value(f"{run.name} taught-1")
    expect(answer).to_be_visible()
    assert len(list_runs()) == 2
    app.go_back()
    expect(app.get_by_role("combobox", name="Run")).to_have_value(run.name)

    app.reload()
    app.get_by_role("radio", name="Upload").click()
    expect(answer).to_have_text("2")
    app.get_by_role("button", name=re.compile("Remove 1")).click()
    expect(answer).to_have_text("7")
    press(app, "Put it back")
    expect(answer).to_have_text("2")
