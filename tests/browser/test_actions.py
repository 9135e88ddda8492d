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


def test_a_late_request_does_not_bring_the_earlier_run_back(app, trained):
    """A live view's refresh can set out before the browser has dropped the earlier run's list."""
    earlier, sent, servers = trained("linear", epochs=1), [], []

    def listen(socket):
        servers.append(socket.connect_to_server())
        socket.on_message(lambda message: (sent.append(message), servers[0].send(message)))

    app.route_web_socket(re.compile("stream"), listen)
    app.goto("/?preset=linear&epochs=2")
    expect(app.get_by_role("combobox", name="Run")).to_have_value(earlier.name)
    app.get_by_text("Edit layers").click()
    expect(app.get_by_text("The next run's network")).to_be_visible()
    late = next(message for message in reversed(sent) if b"run-picker" in message)
    app.get_by_role("button", name="Train", exact=True).click()
    expect(app.locator(".figures").first).to_contain_text(re.compile("Finished.*2 of 2"))

    servers[0].send(late)
    app.get_by_role("link", name="Evaluate", exact=True).click()
    expect(app.get_by_text("95% interval")).to_be_visible()
    assert app.get_by_role("combobox", name="Run").input_value() == list_runs()[0].name
