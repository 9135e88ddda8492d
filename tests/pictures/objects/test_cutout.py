"""Photos and drawings of a T-shirt, made here, must all come out as the same shape on black."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from engine.data.catalog import load_dataset
from engine.pictures.objects.cutout import cut_out

GREY = (28, 28, 1)
SHIRT = np.array([
    (0.3, 0), (0.7, 0), (1, 0.25), (0.87, 0.42), (0.77, 0.35), (0.77, 1),
    (0.23, 1), (0.23, 0.35), (0.13, 0.42), (0, 0.25),
])  # fmt: skip
TROUSERS = np.array([(0.3, 0), (0.7, 0), (0.8, 1), (0.6, 1), (0.5, 0.3), (0.4, 1), (0.2, 1)])


def photo(background, colour, corner=(60, 50), size=280, outline=SHIRT):
    picture = background.copy()
    ImageDraw.Draw(picture).polygon((corner + size * outline).ravel().tolist(), colour)
    return picture


def paper(colour="white", size=(400, 380)):
    return Image.new("RGB", size, colour)


def surface(colour, grain, light=0.5):
    """Blotchy, and darker to the left."""
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(380, 400)), (2, 12))
    shade = np.linspace(1 - light, 1, 400) + grain * noise / noise.std()
    return Image.fromarray((shade[..., None] * colour).clip(0, 255).astype(np.uint8))


def overlap(pixels, outline=SHIRT, narrowing=1):
    """Intersection over union with the outline, fitted to 28×28."""
    points = (outline - (0.5, 0)) * (narrowing, 1) + (0.5, 0)
    truth = photo(Image.new("L", (280, 280)), 255, (0, 0), 280, points).reduce(10)
    truth, found = np.asarray(truth) > 127, pixels.max(axis=-1) > np.median(pixels[8:12, 14]) / 2
    return (truth & found).sum() / (truth | found).sum()


@pytest.mark.parametrize(
    ("background", "colour"),
    [("white", "black"), ("white", "yellow"), ("white", "#f2f2f2"), ("black", "white"),
     ("#808080", "#b47060")],
)  # fmt: skip
def test_any_colour_on_an_even_backdrop_is_light_on_black(background, colour):
    file = io.BytesIO()
    photo(paper(background), colour).save(file, "JPEG")
    pixels, stages = cut_out(Image.open(file), GREY)
    assert overlap(pixels) > 0.9
    assert pixels[14, 14] > 170
    assert not pixels[20:, :3].any()
    assert np.array_equal(stages[-1][1], pixels[..., 0])
    assert all(stage.dtype == np.uint8 for _, stage in stages)


@pytest.mark.parametrize("outline", [SHIRT, TROUSERS])
@pytest.mark.parametrize("colour", ["navy", "white", "#508050"])
@pytest.mark.parametrize("floor", [(170, 120, 70), (180, 180, 190)])
def test_a_floor_and_its_shadow_are_removed(floor, colour, outline):
    pixels, _ = cut_out(photo(surface(floor, 0.05), colour, outline=outline), GREY)
    assert overlap(pixels, outline, narrowing=0.9) > 0.8


@pytest.mark.parametrize("corner", [(30, 30), (150, 140), (270, 250)])
def test_a_small_object_is_found_anywhere_on_a_floor(corner):
    pixels, _ = cut_out(photo(surface((170, 120, 70), 0.05), "navy", corner, 100), GREY)
    assert overlap(pixels, narrowing=0.9) > 0.85


@given(st.integers(40, 380), st.floats(0, 1), st.floats(0, 1))
def test_size_and_place_do_not_matter(size, x, y):
    picture = photo(paper(), "maroon", (x * (400 - size), y * (380 - size)), size)
    assert overlap(cut_out(picture.convert("L"), GREY)[0]) > 0.85


def test_specks_do_not_widen_the_crop():
    picture = photo(paper(), "navy", size=220)
    ImageDraw.Draw(picture).circle((370, 350), 6, "black")
    assert overlap(cut_out(picture, GREY)[0]) > 0.9


@pytest.mark.parametrize("pen", [2, 8, 16])
def test_a_drawn_outline_with_a_gap_is_filled(pen):
    picture = paper()
    points = [*((60, 50) + 280 * SHIRT).ravel().tolist(), 134, 58]
    ImageDraw.Draw(picture).line(points, "black", pen, "curve")
    pixels, _ = cut_out(picture, GREY)
    assert pixels[14, 14] > 120
    assert overlap(pixels) > 0.8


def test_the_gap_under_a_handle_stays_black():
    picture = paper()
    ImageDraw.Draw(picture).ellipse((130, 40, 270, 320), outline="brown", width=12)
    ImageDraw.Draw(picture).rectangle((80, 180, 320, 340), "brown")
    pixels, _ = cut_out(picture, GREY)
    assert pixels[8, 14] < 10
    assert pixels[20, 14] > 170


@pytest.mark.parametrize("background", [paper(), surface((170, 120, 70), 0.05)])
@pytest.mark.parametrize(
    ("colour", "kept"), [((30, 60, 200), (30, 60, 200)), ((0, 0, 0), (50, 50, 50))]
)
def test_colours_are_kept_and_black_still_shows(background, colour, kept):
    pixels, _ = cut_out(photo(background, colour), (48, 64, 3))
    assert pixels[24, 32].tolist() == list(kept)
    assert not pixels[:, :6].any()


@pytest.mark.parametrize(
    "picture",
    [paper(), paper("black"), paper("black", (28, 28)), paper("white", (28, 28)),
     paper("red", (1, 1)), surface((200, 200, 200), 0), surface((200, 200, 200), 0.015),
     surface((170, 120, 70), 0.05)],
)  # fmt: skip
def test_a_blank_picture_holds_nothing(picture):
    assert cut_out(picture, GREY)[0] is None


def test_a_busy_picture_with_no_object_is_kept_whole():
    assert cut_out(surface((170, 120, 70), 0.25), (20, 21, 3))[0].max(axis=-1).min() > 40


def test_the_datasets_own_images_are_left_alone_and_their_negatives_restored():
    images = load_dataset("fashion-mnist-sample").images[:100]
    likeness = []
    for image in images:
        picture = Image.fromarray(image[..., 0])
        assert np.array_equal(cut_out(picture.convert("RGB"), GREY)[0], image)
        restored, _ = cut_out(ImageOps.invert(picture), GREY)
        likeness.append(np.corrcoef(restored.ravel(), image.ravel())[0, 1])
    assert np.median(likeness) > 0.98
    assert min(likeness) > 0.4  # thin sandals lose much by moving one pixel


@given(
    st.tuples(st.integers(1, 130), st.integers(1, 130)),
    st.tuples(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 3])),
    st.sampled_from([0.01, 0.3, 1]),
)
def test_any_picture_gives_the_shape_asked_for_or_nothing(size, shape, density):
    rng = np.random.default_rng(0)
    noise = rng.integers(256, size=(*size, 3)) * (rng.random((*size, 1)) < density)
    with np.errstate(divide="raise", invalid="raise"):
        pixels, _ = cut_out(Image.fromarray(noise.astype(np.uint8)), shape)
    assert pixels is None or (pixels.shape, pixels.dtype) == (shape, np.uint8)
