"""Train, watch, draw and classify, as a user does."""

import io
import re

import psutil
from PIL import Image
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from engine import create_run, list_runs, preset

SEVEN = [[(0.3, 0.25), (0.5, 0.25), (0.7, 0.25), (0.58, 0.5), (0.45, 0.8)]]
ONE = [[(0.5, 0.2), (0.5, 0.5), (0.5, 0.8)]]
PLOT = "document.querySelector('.glassnet-chart')"


def press(app, name):
    app.get_by_role("button", name=name, exact=True).click()


def status(app):
    return app.locator(".figures strong").first


def png(name, pixels):
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0]).save(file, "PNG")
    return {"name": name, "mimeType": "image/png", "buffer": file.getvalue()}


def test_train_reload_steer_draw_and_upload(app, mnist):
    app.goto("/?preset=quick-cnn&epochs=500&schedule=constant&learning_rate=0.002")
    press(app, "Train")
    expect(status(app)).to_have_text("Running")
    app.reload()
    expect(status(app)).to_have_text("Running")
    expect(app.get_by_role("spinbutton", name="Epochs")).to_have_value("500")
    expect(app.get_by_role("img", name="First-layer kernels")).to_be_visible()

    # The chart is the same element after updates, with its zoom and its hidden trace.
    app.locator(".legendtoggle").first.click()
    app.wait_for_function(f"{PLOT}.data[0].visible == 'legendonly'")
    box = app.locator(".nsewdrag").first.bounding_box()
    app.mouse.move(box["x"] + 20, box["y"] + 20)
    app.mouse.down()
    app.mouse.move(box["x"] + 200, box["y"] + 100, steps=4)
    app.mouse.up()
    app.wait_for_function(f"{PLOT}.layout.xaxis.autorange === false")
    zoom = app.evaluate(f"(window.first = {PLOT}).layout.xaxis.range")
    points = app.evaluate(f"{PLOT}.data[1].x.length")
    app.wait_for_function(f"{PLOT}.data[1].x.length > {points + 1}")
    press(app, "Learning rate")
    app.get_by_role("spinbutton", name="New rate").fill("0.001")
    press(app, "Change it")
    expect(app.get_by_text("α = 0.001")).to_be_attached()
    app.keyboard.press("Escape")
    press(app, "Pause")
    expect(status(app)).to_have_text("Paused")
    kept = f"[window.first === {PLOT}, {PLOT}.layout.xaxis.range, {PLOT}.data[0].visible]"
    assert app.evaluate(kept) == [True, zoom, "legendonly"]

    (run,) = list_runs()
    epoch = run.state().epoch
    press(app, "Step one epoch")
    expect(app.get_by_text(f"{epoch + 1} of 500")).to_be_visible()
    press(app, "Resume")
    expect(status(app)).to_have_text("Running")

    app.get_by_role("link", name="Predict").click()
    expect(app.get_by_text("Nothing drawn")).to_be_visible()
    app.draw(SEVEN)
    expect(app.get_by_test_id("answer")).to_have_text("7")
    press(app, "Clear")
    expect(app.get_by_text("Nothing drawn")).to_be_visible()
    press(app, "Undo")
    expect(app.get_by_test_id("answer")).to_have_text("7")

    app.get_by_role("radio", name="Upload").click()
    broken = {"name": "=broken.png", "mimeType": "image/png", "buffer": b"no picture"}
    files = [png("two.png", mnist.images[mnist.test[1]]), broken]
    app.locator("input[type=file]").set_input_files(files)
    expect(app.get_by_test_id("answer")).to_have_text("2")
    app.wait_for_timeout(2500)  # the page polls meanwhile, and the upload must stay
    with app.expect_download() as download:
        press(app, "Download as CSV")
    _, two, bad = download.value.path().read_text("utf-8-sig").splitlines()
    assert two.startswith("two.png,2,") and bad.startswith("'=broken.png,,,")

    app.get_by_role("link", name="Train").click()
    expect(app.get_by_role("spinbutton", name="Epochs")).to_have_value("500")
    press(app, "Stop")
    expect(status(app)).to_have_text("Stopped")
    expect(app.locator(".figures strong").nth(3)).to_contain_text("%")


def test_a_deep_link_as_the_first_request_then_details_and_teaching(app, trained):
    name = "![x](http://127.0.0.1:9/x) <b>数字</b> :smile:"
    trained("quick-cnn").rename(name)
    app.goto("/predict")
    expect(app.get_by_role("heading", name="Predict")).to_be_visible()
    expect(app.get_by_test_id("stTopNavLink")).to_have_count(7)
    expect(app.get_by_role("combobox", name="Run")).to_have_value(name)
    listening = [
        c for c in psutil.Process(app.server.pid).net_connections() if c.status == "LISTEN"
    ]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

    box = app.get_by_role("img", name="Drawing pad").bounding_box()
    app.mouse.move(box["x"] + 150, box["y"] + 50)
    app.mouse.down()
    app.mouse.move(box["x"] + 150, box["y"] + 250, steps=10)
    expect(app.get_by_test_id("answer")).to_have_text("1")  # while the button is still down
    app.mouse.up()
    app.get_by_text("How it was prepared").click()
    expect(app.get_by_role("img", name="Original")).to_be_visible()
    app.get_by_text("Why this answer").click()
    expect(app.get_by_role("img", name="What mattered")).to_be_visible()
    app.get_by_text("Wrong? Teach it").click()
    app.get_by_role("combobox", name="The right answer is").click()
    app.get_by_role("option", name="7").click()
    press(app, "Keep this example")
    press(app, "Teach a copy")
    expect(app.get_by_text(re.compile(r"Using epoch \d+, the last\.$"))).to_be_visible()
    assert len(list_runs()) == 2
    expect(app.get_by_test_id("answer")).to_be_visible()  # the drawing is still there

    app.get_by_text("Several digits").click()
    expect(app.get_by_role("img", name="Drawing pad")).to_have_attribute("width", "560")
    app.get_by_role("combobox", name="Run").click()
    app.get_by_role("option").last.click()
    app.draw([[(x / 3 + 0.1, y) for x, y in SEVEN[0]], [(x + 0.1, y) for x, y in ONE[0]]])
    expect(app.get_by_test_id("answer")).to_have_text("71")


def test_an_impossible_network_a_divergence_and_a_damaged_run_are_explained(app):
    app.goto("/?preset=linear&optimizer=sgd&learning_rate=0.3&l2=10&layers=dense+9,maxpool+2")
    expect(app.get_by_role("alert")).to_contain_text("Layer 2 (maxpool 2) cannot work")
    expect(app.get_by_role("button", name="Train", exact=True)).to_be_disabled()
    app.locator(".diagram .failing").click()
    press(app, "Earlier")
    expect(app.get_by_role("button", name="Layer 1: maxpool 2")).to_be_visible()
    expect(app).to_have_url(re.compile("layers=maxpool"))
    press(app, "Train")
    expect(status(app)).to_have_text("Diverged")
    expect(app.get_by_role("alert").first).to_contain_text("With L2 at 10")

    damaged = create_run(preset("linear"))
    (damaged.folder / "run.json").write_text("{")
    app.goto(f"/?run={damaged.id}")
    expect(app.get_by_role("alert")).to_contain_text("is damaged")
    expect(app.get_by_role("button", name="Train", exact=True)).to_be_enabled()


def test_try_it_on_a_new_server_leads_to_a_pad_that_answers_and_stays_put(app, trained):
    """The Train page is still busy with its diagnosis when the link is followed."""
    trained("quick-cnn")
    app.goto("/")
    app.get_by_role("link", name="Try it").click()
    expect(app.get_by_text("Nothing drawn")).to_be_visible()
    app.wait_for_timeout(1500)  # the abandoned script ends meanwhile
    assert app.get_by_test_id("stSidebar").count() == 0
    app.draw(SEVEN)
    expect(app.get_by_test_id("answer")).to_have_text("7")


def test_settings_survive_a_click_made_before_the_sidebar_has_loaded(app):
    held = []
    app.route(re.compile(r"/(Slider|NumberInput)\.[^/]*js"), lambda route: held.append(route))
    app.goto("/?preset=linear&learning_rate=0.3&epochs=7", wait_until="commit")
    app.get_by_role("button", name="Add a layer").click()
    press(app, "relu")
    expect(app.get_by_role("button", name="Layer 1: relu")).to_be_visible()
    assert len(held) == 2
    for route in held:
        route.continue_()
    expect(app.get_by_role("slider", name="Learning rate")).to_be_attached()
    assert app.get_by_role("spinbutton", name="Epochs").input_value() == "7"
    press(app, "Step one epoch")
    expect(status(app)).to_be_visible()
    assert list_runs()[0].config == preset("linear", learning_rate=0.3, epochs=7, layers="relu")


def test_no_message_relies_on_the_browsers_cache(app, trained):
    """The browser may have dropped it by then, and Streamlit would close the connection."""
    trained("quick-cnn", epochs=1, train_images=2000)
    frames = []
    app.on("websocket", lambda socket: socket.on("framereceived", lambda data: frames.append(data)))
    app.goto("/predict")
    for detail in ("How it was prepared", "Why this answer"):
        app.draw(ONE)
        expect(app.get_by_test_id("answer")).to_be_visible()
        app.get_by_role("radio", name=detail).click()
        press(app, "Clear")
        expect(app.get_by_text("Nothing drawn")).to_be_visible()
    kinds = {ForwardMsg.FromString(frame).WhichOneof("type") for frame in frames}
    assert "delta" in kinds and "ref_hash" not in kinds
