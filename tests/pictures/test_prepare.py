"""However a drawing reaches us, the network should get nearly the same pixels."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from engine.pictures.handwriting.paper import spread
from engine.pictures.open import open_picture
from engine.pictures.prepare import prepare

SHAPE = (28, 28, 1)
SEVEN = [[(0.15, 0), (0.85, 0), (0.4, 1)], [(0.35, 0.55), (0.85, 0.55)]]


def ink(strokes=SEVEN, size=200, pen=12, at=(100, 100), page=(400, 400)):
    picture = Image.new("L", page)
    for stroke in strokes:
        points = (np.array(stroke) * size + at).ravel().tolist()
        ImageDraw.Draw(picture).line(points, 255, pen, joint="curve")
    return picture


def photo(drawn, light=1.0, marks=1.0):
    """Dark ink on grainy paper. `light` and `marks` dim it, pixel by pixel."""
    tones = 215 * (1 - 0.75 * np.asarray(drawn) / 255) * light * marks
    tones += np.random.default_rng(0).normal(0, 3, tones.shape)
    return Image.fromarray(tones.clip(0, 255).astype(np.uint8)).convert("RGB")


def pixels(picture, shape=SHAPE):
    return prepare(open_picture(picture), "handwriting", shape).pixels


def assert_seven(picture):
    found, clean = pixels(picture), pixels(ink())
    assert np.corrcoef(found.ravel(), clean.ravel())[0, 1] > 0.9


def test_the_result_has_the_form_of_mnist():
    prepared = prepare(ink(), "handwriting", SHAPE)
    image = prepared.pixels[..., 0]
    assert image.dtype == np.uint8 and image.max() == 255
    assert (image > 100).any(axis=1).sum() == pytest.approx(20, abs=1)
    assert ndimage.center_of_mass(image) == pytest.approx((14, 14), abs=0.2)
    titles, stages = zip(*prepared.stages, strict=True)
    assert titles == ("Original", "Paper removed", "Ink found", "Strokes evened", "28×28 input")
    assert (stages[-1] == image).all() and all(stage.dtype == np.uint8 for stage in stages)


def test_either_polarity_gives_the_same_pixels():
    assert (pixels(ink()) == pixels(ImageOps.invert(ink()))).all()
    assert_seven(ImageOps.invert(photo(ink())))


@pytest.mark.parametrize(
    ("pen", "paper"), [("yellow", "white"), ("red", "#008000"), ("white", "navy"), ("#ddd", "#fff")]
)
def test_any_colours(pen, paper):
    layers = (Image.new("RGB", (400, 400), colour) for colour in (pen, paper))
    assert_seven(Image.composite(*layers, ink()))


@given(st.integers(30, 250), st.floats(0.02, 0.12), st.floats(0, 1), st.floats(0, 1))
def test_any_size_place_and_pen(size, pen, x, y):
    width = max(1, round(pen * size))
    at = width / 2 + np.array([x, y]) * (279 - size - width)
    assert_seven(ink(size=size, pen=width, at=at, page=(280, 280)))


def test_a_thin_pen_in_a_large_photo():
    file = io.BytesIO()
    drawn = ink(size=900, pen=5, at=(2000, 700), page=(4000, 3000))
    drawn.point(lambda tone: 200 - 0.6 * tone).save(file, "JPEG")
    assert_seven(file)


ROWS, COLUMNS = np.mgrid[:400, :400]
SHADOWS = {
    "half": np.where(COLUMNS + 0.3 * ROWS > 260, 0.45, 1),
    "band": np.where(abs(COLUMNS - ROWS) < 70, 0.6, 1),
    "corner": np.where((COLUMNS > 190) & (ROWS > 170), 0.5, 1),
    "fading": 1 - COLUMNS / 600,
}
RULED = (ROWS + COLUMNS // 25) % 45 < 2
PAPERS = {
    "ruled": np.where(RULED, 0.65, 1),
    "darkly ruled": np.where(RULED, 0.3, 1),
    "squared": np.where(RULED | ((COLUMNS - ROWS // 25) % 45 < 2), 0.65, 1),
    "boxed": np.where(abs(np.maximum(abs(ROWS - 200), abs(COLUMNS - 200)) - 150) < 2, 0.3, 1),
    "on a table": np.where(np.maximum(abs(ROWS - 200), abs(COLUMNS - 190)) > 165, 0.3, 1),
    "dusty": np.where((ROWS % 330 // 3 == 10) & (COLUMNS % 110 // 3 == 10), 0.3, 1),
}


@pytest.mark.parametrize("shadow", SHADOWS)
def test_a_shadow_is_not_ink(shadow):
    assert_seven(photo(ink(), light=SHADOWS[shadow]))


@pytest.mark.parametrize("paper", PAPERS)
def test_only_the_digit_is_kept(paper):
    assert_seven(photo(ink(), marks=PAPERS[paper]))


@pytest.mark.parametrize(
    "lines",
    [
        [(40, 370, 340, 372)],
        [(30, 50, 30, 365), (30, 365, 330, 365)],
        [(60, 35, 180, 35), (230, 35, 330, 35), (365, 40, 365, 380)],
    ],
    ids=["a side", "a corner", "broken"],
)
def test_pieces_of_a_grid_are_not_ink(lines):
    cell = ink()
    for line in lines:
        ImageDraw.Draw(cell).line(line, 255, 14)
    assert_seven(cell)
    assert_seven(photo(cell))


def test_a_photo_pasted_on_a_plain_margin():
    assert_seven(ImageOps.expand(photo(ink(), light=0.6), 120, "white"))


@pytest.mark.parametrize("pen", [3, 12, 24])
def test_strokes_of_a_tight_crop_are_not_rules(pen):
    drawn = ink(pen=pen)
    assert_seven(drawn.crop(drawn.getbbox()))


def test_a_one_from_edge_to_edge_is_not_a_rule():
    one = pixels(ink([[(0.5, -1), (0.5, 2)]]))[..., 0] > 100
    assert one.any(axis=1).sum() >= 19 and one.any(axis=0).sum() <= 3


@pytest.mark.parametrize(
    "blank",
    [
        Image.new("RGBA", (280, 280)),
        Image.new("L", (28, 28)),
        Image.new("RGB", (1, 1), "white"),
        photo(ink([]), light=SHADOWS["fading"]),
        photo(ink([]), light=SHADOWS["half"]),
        photo(ink([]), marks=PAPERS["squared"]),
    ],
)
def test_a_blank_gives_no_pixels(blank):
    assert pixels(blank) is None


@pytest.mark.parametrize(
    "strokes",
    [
        [[(0, 0), (0, 1)], [(0.5, 0.1), (0.5, 0.8)], [(1, 0), (1, 1)]],
        [[(0, 0.1), (0.2, 0.2)], [(0, 0.45), (0.2, 0.55)], [(0.1, 1), (0.7, 0.7), (1, 0.2)]],
        [[(0, 0.5), (1, 0.5)], [(0.5, 0.15), (0.5, 0.2)], [(0.5, 0.8), (0.5, 0.85)]],
        [[(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], [(0.3, 0.3), (0.7, 0.7)]],
    ],
    ids=["川", "シ", "÷", "box with a dash"],
)
def test_separate_strokes_are_all_kept(strokes):
    assert ndimage.label(pixels(ink(strokes), (48, 48, 1))[..., 0] > 100)[1] == len(strokes)


@pytest.mark.parametrize(
    ("strokes", "dots"),
    [
        ([(140, 130, 140, 230)], [(140, 50)]),
        ([(140, 30, 140, 150)], [(140, 240)]),
        ([(80, 140, 200, 140)], [(140, 70), (140, 210)]),
        ([(0, 140, 280, 140)], []),
        ([(0, 140, 280, 140), (140, 0, 140, 100)], []),
        ([], [(2, 2)]),
    ],
    ids=["i", "!", "÷", "edge to edge", "at the edges", "a dot"],
)
def test_on_the_pad_every_mark_is_kept(strokes, dots):
    pad = Image.new("RGBA", (280, 280))
    for stroke in strokes:
        ImageDraw.Draw(pad).line(stroke, "black", 12)
    for dot in dots:
        ImageDraw.Draw(pad).circle(dot, 6, "black")
    image = prepare(pad, "handwriting", SHAPE, pad=True).pixels[..., 0]
    assert ndimage.label(image > 100)[1] == len(strokes) + len(dots)


def test_a_filled_shape_stays_filled():
    disc = Image.fromarray(np.hypot(ROWS - 180, COLUMNS - 220) < 120)
    assert (pixels(disc) > 127).sum() == pytest.approx(np.pi * 10**2, rel=0.1)


def test_mnist_is_left_alone_even_if_inverted_or_enlarged(mnist):
    for image in mnist.images[:100]:
        picture = Image.fromarray(image[..., 0])
        large = picture.resize((280, 280), Image.Resampling.NEAREST)
        for copy in (picture, picture.convert("RGB"), ImageOps.invert(picture), large):
            assert (pixels(copy) == image).all()


def test_none_only_fits_the_picture():
    colours = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)
    picture = Image.fromarray(colours)
    assert (prepare(picture, "none", (12, 20, 3)).pixels == colours).all()
    assert (prepare(picture, "none", (12, 12, 3)).pixels == colours[:, 4:16]).all()
    assert (prepare(Image.new("RGB", (90, 50), "white"), "none", (8, 8, 1)).pixels == 255).all()


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 40), st.integers(1, 40), st.just(3))),
    st.tuples(st.integers(1, 70), st.integers(1, 70), st.sampled_from([1, 3])),
)
def test_any_picture_fits_any_shape(colours, shape):
    found = pixels(Image.fromarray(colours), shape)
    assert found is None or (found.shape, found.dtype) == (shape, np.uint8)


@given(arrays(np.uint8, st.tuples(st.integers(1, 20), st.integers(1, 20))), st.integers(0, 25))
def test_spread_is_a_maximum_filter(values, radius):
    expected = ndimage.maximum_filter(values, 2 * radius + 1, mode="nearest")
    assert (spread(values, radius) == expected).all()
