"""What only a browser can show: pointing at the diagram, editing in it, and playback."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from engine import list_runs
from engine.explain.embedding import embedding
from engine.explain.snapshot import Snapshot

SMALL = {"layers": "dense 16, relu", "epochs": 3, "train_images": 4000}


def click_centre(page, element):
    """Plotly lays a sheet over its marks, and wants a hover before a click."""
    box = element.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    expect(page.locator(".hovertext")).to_be_visible()
    page.mouse.click(x, y)


def adds_up(page):
    """Whether the terms on the card come to its total, as far as their rounding allows."""
    terms, (total,) = (
        [float(text.replace("−", "-")) for text in page.locator(f"{kind} output").all_inner_texts()]
        for kind in (".term", ".total")
    )
    return len(terms) > 1 and sum(terms) == pytest.approx(total, abs=0.006 * len(terms) + 0.01)


def test_pointing_at_a_drawing_needs_no_server_and_weights_are_sent_once(app, trained):
    trained("quick-cnn")
    frames = []
    app.on("websocket", lambda socket: socket.on("framereceived", lambda got: frames.append(got)))
    app.goto("/predict")
    expect(app.get_by_role("group", name="Network diagram: waiting")).to_be_visible()
    assert any(b"kernels" in frame for frame in frames)
    frames.clear()
    app.draw([[(0.3, 0.25), (0.7, 0.25), (0.45, 0.8)]])
    diagram = app.get_by_role("group", name="Network diagram: it reads 7")
    expect(diagram).to_be_visible()
    assert frames and not any(b"kernels" in frame for frame in frames)

    app.get_by_role("radio", name="Upload").click()
    expect(app.get_by_text("Upload one picture")).to_be_visible()
    app.get_by_role("radio", name="Draw").click()
    diagram.get_by_role("button", name="show all").first.click()
    expect(app.get_by_role("dialog")).to_contain_text("maps")
    app.keyboard.press("Escape")
    expect(app.get_by_role("dialog")).to_be_hidden()

    psutil.Process(app.server.pid).suspend()
    for target in (".conv .active >> nth=0", ".conv .active >> nth=-1", ".dot >> nth=0", ".best"):
        app.locator(target).hover()
        assert adds_up(app)
    diagram.get_by_role("button", name="The image").focus()
    app.keyboard.press("ArrowRight")
    before = app.get_by_role("tooltip").inner_text()
    app.keyboard.press("Shift+ArrowDown")
    assert app.get_by_role("tooltip").inner_text() != before and adds_up(app)
    expect(app.locator(".input .mark")).to_be_visible()


def test_layers_are_edited_in_the_diagram_and_train_shows_the_runs_own_settings(app, trained):
    trained("mlp", **SMALL)
    app.goto("/?layers=dense+16,relu,tanh,tanh")
    expect(app.get_by_text("The sidebar differs")).to_be_visible()
    app.get_by_role("button", name="Layer 2: relu").click()
    editor = app.get_by_role("group", name="Network diagram: the next run")
    editor.get_by_role("button", name="Layer 3: tanh").click()
    app.get_by_role("button", name="Remove").dblclick()
    expect(editor.get_by_role("button", name="tanh")).to_have_count(1)
    editor.get_by_role("button", name="Layer 1: dense 16").click()
    app.get_by_role("spinbutton", name="Units").fill("24")
    app.keyboard.press("Enter")
    expect(editor.get_by_role("button", name="Layer 1: dense 24")).to_be_visible()
    app.get_by_role("button", name="Undo change").click()
    expect(editor.get_by_role("button", name="Layer 1: dense 16")).to_be_visible()
    expect(editor.get_by_role("button", name="tanh")).to_have_count(1)
    app.get_by_role("button", name="Copy them to the sidebar").click()
    expect(app.get_by_text("The sidebar has the same")).to_be_visible()
    assert list_runs()[0].config.layers == SMALL["layers"]


def test_a_block_opens_once_and_its_layers_are_inspected(app, trained):
    block = "residual(depthwise 3 padding=1, relu, squeeze-excite 2, conv 4 kernel=1)"
    trained("mlp", layers=f"conv 4 stride=2, relu, {block}", epochs=1, train_images=500)
    app.goto("/inspect")
    app.get_by_role("button", name="Open the block").dblclick()
    expect(app.get_by_text("depthwise 3 padding=1")).to_be_visible()
    for kind in ("depthwise", "join"):
        app.locator(f".{kind} .active").first.hover()
        assert adds_up(app)
    app.locator(".excite .active").first.click()
    expect(app.get_by_text("Map 1 of squeeze-excite 2")).to_be_visible()
    app.reload()
    app.get_by_role("button", name="Close residual").click()
    expect(app.get_by_role("button", name="Open the block")).to_be_visible()


def test_inspecting_a_run(app, trained, mnist):
    run = trained("mlp", **SMALL)
    in_use = f"Using {run.weights_in_use()}."
    app.goto("/inspect")
    expect(app.get_by_text(in_use)).to_be_visible()
    tiles = app.locator(".tiles img")
    learned = tiles.get_attribute("src")
    app.get_by_role("slider").press("Home")
    expect(app.get_by_text("Using the start.")).to_be_visible()
    expect(tiles).not_to_have_attribute("src", learned)
    app.get_by_role("button", name="Play").click()
    expect(app.get_by_text(in_use)).to_be_visible()
    expect(app.get_by_role("button", name="Play")).to_be_visible()
    expect(tiles).to_have_attribute("src", learned)

    app.get_by_role("radio", name="Backward").click()
    expect(app.get_by_text("flows from the answer back")).to_be_visible()
    app.locator(".dot").nth(2).click()
    assert adds_up(app)
    app.get_by_text("Switch it off").click()
    expect(app.locator(".unit.off")).to_be_visible()
    app.get_by_role("slider").press("Home")
    expect(app).to_have_url(re.compile(r"moment=[^&]*0(%5D|\])"))

    app.get_by_role("tab", name="Map").click()
    rows, points, _ = embedding(Snapshot.of(run, 0), "PCA")
    outermost = int(points[:, 0].argmax())
    click_centre(app, app.locator(".scatterlayer .point").nth(outermost))
    expect(app).to_have_url(re.compile(f"point={outermost + 1}"))
    expect(app.get_by_label("Click a point").first).to_have_value(str(outermost + 1))
    expect(app.get_by_label("Click a point")).to_have_count(1)
    expect(app.get_by_text(f"Labelled {mnist.labels[rows[outermost]]},")).to_be_visible()

    app.reload()
    app.get_by_role("tab", name="Network").click()
    expect(app.get_by_role("tabpanel", name="Network")).to_contain_text("Using the start.")
    expect(app.get_by_text("Without it, accuracy")).to_be_visible()
    expect(app.locator(".backward .unit.off")).to_be_visible()
