"""A drawing should come out framed as the dataset's own images are."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from engine.data.builtin import load_builtin
from engine.pictures.handwriting.framing import looks_like_strokes, measure_framing
from engine.pictures.prepare import prepare


def enlarged(image):
    return Image.fromarray(image[..., 0]).resize((140, 140), Image.Resampling.BICUBIC)


def stretched(images, side, margin):
    """Bold digits that fill the height and are all as wide, like scikit-learn's."""
    inks = [enlarged(image).point(lambda tone: 255 * (tone > 60)) for image in images]
    size = (side - 2 * margin, side)
    small = [ink.crop(ink.getbbox()).resize(size, Image.Resampling.BOX) for ink in inks]
    return np.pad(small, ((0, 0), (0, 0), (margin, margin)))[..., None]


@pytest.fixture
def digits(mnist):
    return mnist.images[:120][mnist.labels[:120] != 1]


def test_mnist_and_blanks_need_no_framing(mnist):
    assert measure_framing(mnist.images) is None
    assert measure_framing(np.zeros((5, 8, 8, 1), np.uint8)) is None


@pytest.mark.parametrize(("side", "margin"), [(8, 1), (16, 2), (32, 6)])
def test_a_drawing_is_framed_like_the_dataset(digits, side, margin):
    own = stretched(digits, side, margin)
    framing = measure_framing(own)
    pads = [ImageOps.invert(enlarged(image)) for image in digits[:40]]
    drawn = np.array(
        [prepare(p, "handwriting", own.shape[1:], framing, pad=True).pixels for p in pads]
    )
    assert drawn.mean() == pytest.approx(own.mean(), rel=0.2)
    assert np.corrcoef(drawn.mean(axis=0).ravel(), own.mean(axis=0).ravel())[0, 1] > 0.9


def test_the_datasets_own_images_are_left_alone(digits):
    own = stretched(digits, 8, 1)
    framing = measure_framing(own)
    for image in own:
        for picture in (Image.fromarray(image[..., 0]), Image.fromarray(255 - image[..., 0])):
            assert (prepare(picture, "handwriting", (8, 8, 1), framing).pixels == image).all()


def test_bold_digits_are_strokes_and_clothes_are_not(digits):
    assert looks_like_strokes(stretched(digits, 8, 1))
    assert looks_like_strokes(stretched(digits, 16, 0))
    assert not looks_like_strokes(load_builtin("fashion-mnist-sample").images)
