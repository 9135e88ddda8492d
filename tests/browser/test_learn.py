import re

import pytest
from playwright.sync_api import expect

from engine.lessons.exercises import exercise_file
from engine.runs.store import list_runs
from pages.components.learn.chapters import CHAPTERS, EXPERIMENT

FAULTS = ".katex-error, [data-testid=stAlertContentError]"


def press(app, name):
    app.get_by_role("button", name=name).click()


def see(app, text):
    expect(app.get_by_text(text).first).to_be_visible()
    expect(app.locator(FAULTS)).to_have_count(0)


def test_a_chapter_survives_a_reload_and_leads_to_train(app):
    app.goto("/learn?learn.view=backpropagation")
    press(app, "Next")
    see(app, "1 × 0.5 + 2 × 0.3 + 0.1 = 1.2")
    app.reload()
    see(app, "1 × 0.5 + 2 × 0.3 + 0.1 = 1.2")
    press(app, "On to")
    see(app, "238,510 weights")
    app.go_back()
    see(app, "1 × 0.5 + 2 × 0.3 + 0.1 = 1.2")
    press(app, "Exercise")
    with app.expect_download() as download:
        press(app, "Download my_dense.py")
    assert download.value.path().read_text("utf-8") == exercise_file("dense")
    app.keyboard.press("Escape")
    press(app, "Try it in Train")
    expect(app.get_by_role("heading", name="Train", exact=True)).to_be_visible()
    expect(app).to_have_url(re.compile("preset=classic-mlp"))


@pytest.mark.soak
def test_a_student_goes_through_the_whole_course(app):
    app.goto("/learn?preset=lenet")
    chapters = list(CHAPTERS.values())
    for chapter, after in zip(chapters, [*(c.name for c in chapters[1:]), "maths"], strict=True):
        names = [lesson.removeprefix(EXPERIMENT) for lesson in chapter.lessons]
        for name, following in zip(names, [*names[1:], after], strict=True):
            onward = app.get_by_role("button", name=re.compile(f"On to.* ?{following}$"))
            expect(onward).to_be_in_viewport(ratio=1)
            see(app, chapter.title)
            if name == "Zero start":
                press(app, "Run the experiment")
                see(app, "can do no better than guess")
            onward.click()
    press(app, "Check by nudging")
    see(app, "The maths checks out")
    see(app, "conv 6 kernel=5 padding=same")
    assert {run.name for run in list_runs()} == {"Random start", "Zero start"}
