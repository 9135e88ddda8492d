import re

from playwright.sync_api import expect

from engine.lessons.convolution import small_grid
from engine.lessons.step import DATASETS, one_step
from engine.runs.store import list_runs
from pages.components.learn.step_stages import STAGES


def test_a_student_goes_through_every_lesson_with_an_empty_store(app):
    def press(name):
        app.get_by_role("button", name=name).click()

    def see(text):
        expect(app.get_by_text(text).first).to_be_visible()
        expect(app.locator(".katex-error, [data-testid=stAlertContentError]")).to_have_count(0)

    app.goto("/learn?preset=lenet")
    for number, stage in enumerate(STAGES, start=1):
        if number > 1:
            press("Next")
        see(f"{number}. {stage.title}")
    step = one_step(DATASETS[0])
    see(f"JCE falls from {step.jce:.3f} to {step.jce_after[0.1]:.3f}")

    app.get_by_role("tab", name="Convolution", exact=True).click()
    see("O: 26×26")
    tables = app.locator("table.numbers")
    weight = app.get_by_label("Weight in row 2, column 2")
    weight.fill("10")
    weight.press("Enter")
    expect(tables.nth(1).locator("td").nth(4)).to_have_text("10")
    window, kernel, _, total = (
        [float(text.replace("−", "-")) for text in table.locator("td").all_inner_texts()]
        for table in tables.all()
    )
    assert round(sum(a * b for a, b in zip(window, kernel, strict=True)), 3) == total[0] != 0
    app.get_by_role("slider", name="Stride").press("ArrowRight")
    see("O: 13×13")

    app.get_by_role("tab", name="backwards").click()
    app.get_by_text("Gradient of the input").click()
    see("rot180(F)")
    dX = [f"{value + 0:g}".replace("-", "−") for value in small_grid(0).dX.flat]
    expect(tables.nth(2).locator("td")).to_have_text(dX)

    app.get_by_role("tab", name="Check the maths").click()
    press("Check by nudging")
    see("The maths checks out")
    see("conv 6 kernel=5 padding=same")

    app.get_by_role("tab", name="Experiments").click()
    app.get_by_text("Zero start").click()
    see("Why do weights start")
    press("Run the experiment")
    see("can do no better than guess")
    expect(app.locator(".glassnet-chart .scatterlayer .trace")).to_have_count(2)
    expect(app.get_by_test_id("stMetricValue")).to_have_text([re.compile(r"^9\d"), "11.4%"])
    assert {run.name for run in list_runs()} == {"Random start", "Zero start"}
