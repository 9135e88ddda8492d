"""An action happens once, and only to the run that was on screen."""

import re

from playwright.sync_api import expect

from engine.runs import control, locks
from engine.runs.store import delete_run, list_runs

QUICK = "/?preset=linear&epochs=1&train_images=500"


def button(page, name):
    """Its name may begin with that of its icon."""
    return page.get_by_role("button", name=re.compile(rf"^(\w+ )?{name}$")).last


def test_double_clicks_a_bad_value_and_a_run_deleted_in_another_tab(app, trained):
    other = trained("linear", epochs=1)
    app.goto(QUICK)
    expect(button(app, "Train more epochs")).to_be_visible()
    with locks.turn_to_train(holder=other.id):
        button(app, "Train").dblclick(delay=120)
        expect(app.get_by_text('Queued: waiting for "linear')).to_be_visible()
    expect(button(app, "Export")).to_be_visible()
    run, _ = list_runs()

    app.get_by_role("spinbutton", name="Epochs", exact=True).fill("0")
    button(app, "Train").click()
    expect(button(app, "Train")).to_be_disabled()
    assert len(list_runs()) == 2

    control.wait(run)
    app.reload()  # so that no redrawing is under way, which would notice the deletion itself
    expect(app.get_by_text("Finished", exact=True)).to_be_visible()
    button(app, "Train more epochs").click()
    expect(button(app, "Add and train")).to_be_visible()
    delete_run(run)
    button(app, "Add and train").click()
    expect(app.get_by_text("This run has been deleted")).to_be_visible()
    app.reload()
    expect(app.get_by_text("This run has been deleted")).to_be_visible()
    assert list_runs() == [other]
    assert (other.state().status, other.config.total_epochs) == ("finished", 1)
