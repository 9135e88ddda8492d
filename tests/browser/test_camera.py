"""The camera, played from a video file."""

import pytest
from playwright.sync_api import expect, sync_playwright

from engine.data.drawn import start_drawn_dataset
from tests.browser.conftest import camera_from, launch
from tests.data.test_drawn import on_pad

WATCH_STREAMS = """
window.streams = [];
const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wish) => streams[streams.push(await ask(wish)) - 1];
"""
RELEASED = "streams.length && streams.every((stream) => !stream.active)"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its camera shows a 1 for a second, then a 7, and so on."""
    video = tmp_path_factory.mktemp("camera") / "digits.mjpeg"
    with video.open("wb") as file:
        for stroke in ((140, 50, 140, 230), (80, 60, 200, 60, 120, 230)):
            paper = on_pad(stroke).getchannel("A").point(lambda ink: 255 - ink).convert("RGB")
            for _ in range(30):
                paper.save(file, "JPEG")
    with sync_playwright() as playwright:
        yield launch(playwright, *camera_from(video))


def test_the_camera_is_followed_recorded_and_released(app, trained):
    trained("linear", epochs=1)
    book = start_drawn_dataset("things", ["cup", "pen"], things=True)
    app.add_init_script(WATCH_STREAMS)
    app.goto("/predict?predict.handwriting=Camera&data.view=Draw")
    expect(app.get_by_role("alert")).to_contain_text("The camera was refused")
    app.context.grant_permissions(["camera"])
    app.get_by_role("button", name="Try again").click()
    for digit in "171":
        app.get_by_test_id("answer").get_by_text(digit).wait_for()
    app.get_by_role("radio", name="Upload").click()
    app.wait_for_function(RELEASED)

    app.get_by_role("link", name="Data").click()
    app.get_by_role("radio", name="pen").click()
    app.get_by_role("button", name="Hold to record pen").click(delay=700)
    expect(app.locator(".removable img")).to_have_count(1)
    [(_, frames)] = book.recordings(1).values()
    assert frames > 1 and not book.recordings(0)
    app.get_by_role("link", name="Predict").click()
    app.wait_for_function(RELEASED)
