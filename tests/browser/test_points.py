"""Points in a plane, as a newcomer meets them."""

from playwright.sync_api import expect

from engine.runs.store import list_runs


def test_a_neuron_is_dragged_trained_on_and_scrubbed_back(app):
    app.goto("/?dataset=blobs:points=100&epochs=8")
    neuron, scores = app.get_by_role("button", name="Class orange"), app.locator(".scores")
    neuron.click()
    for name in ("Weight from x", "Weight from y"):
        app.get_by_label(name).fill("1")
    app.keyboard.press("Escape")
    expect(scores).to_contain_text("100.0% of training")
    neuron.hover()
    app.mouse.down()
    app.mouse.move(neuron.bounding_box()["x"], 0, steps=4)
    app.mouse.up()
    expect(scores).to_contain_text("on 50.0% of training")
    dragged = scores.inner_text()

    app.get_by_role("button", name="Train on from these weights").click()
    expect(app.get_by_role("button", name="Replay")).to_be_visible()
    expect(app.locator(".when")).to_have_text("Epoch 8")
    app.get_by_role("button", name="Step back").click()
    expect(app.locator(".when")).to_have_text("Epoch 7")
    app.get_by_role("slider", name="Moment of training").press("Home")
    expect(scores).to_have_text(dragged)
    assert [run.config.dataset for run in list_runs()] == ["blobs:points=100"]
