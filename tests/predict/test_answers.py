from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from engine.errors import GlassnetError
from engine.predict.answers import NothingDrawnError, classify, read_number


@pytest.fixture
def model(trained_once):
    return trained_once("handwriting", epochs=1).model()


def canvas(*strokes, size=(280, 280), pen=10):
    picture = Image.new("RGBA", size)
    for stroke in strokes:
        ImageDraw.Draw(picture).line(list(stroke), "black", pen, joint="curve")
    return picture


def printed(text, step=60):
    picture = Image.new("L", (60 + step * len(text), 140), 255)
    for place, character in enumerate(text):
        font = ImageFont.load_default(80)
        ImageDraw.Draw(picture).text((30 + step * place, 20), character, font=font)
    return picture


def test_an_answer_agrees_with_the_model(model):
    answer = classify(model, printed("7"))
    assert (answer.label, answer.index, answer.sure) == ("7", 7, True)
    expected = model.probabilities(answer.prepared.pixels[None])[0]
    assert answer.probabilities == dict(zip("0123456789", expected.tolist(), strict=True))
    assert answer.confidence == expected.max()


@pytest.mark.parametrize(
    ("label", "strokes"),
    [
        ("1", [(95, 110, 150, 40, 148, 230), (90, 232, 205, 228)]),
        ("1", [(85, 150, 160, 40, 155, 240)]),
        ("7", [(70, 55, 195, 50, 130, 240), (105, 150, 215, 145)]),
        ("4", [(95, 40, 80, 150, 205, 148), (172, 50, 168, 240)]),
    ],
)
def test_styles_from_outside_mnist(model, label, strokes):
    assert classify(model, canvas(*strokes)).label == label


def test_mnist_keeps_its_answer_when_smoothly_enlarged(model, mnist):
    images = mnist.images[mnist.validation[:60]]
    read = [classify(model, Image.fromarray(255 - x[..., 0]).resize((200, 200))) for x in images]
    assert [answer.index for answer in read] == model.logits(images).argmax(axis=1).tolist()


@pytest.mark.parametrize("read", [classify, read_number])
def test_a_blank_canvas_says_nothing_drawn(model, read):
    with pytest.raises(NothingDrawnError, match=r"^Nothing drawn"):
        read(model, canvas())


def test_scribbles_and_noise_are_not_sure(model):
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 200)[:, None, None]
    waves = [np.sin(t * rng.uniform(8, 40, (3, 2)) + rng.uniform(0, 7, (3, 2))) for _ in range(30)]
    scribbles = [canvas((140 + 40 * wave.sum(axis=1)).ravel().tolist(), pen=6) for wave in waves]
    noise = [Image.fromarray(rng.integers(0, 256, (n, n), np.uint8)) for n in range(28, 280, 28)]
    for junk in (scribbles, noise):
        assert np.mean([classify(model, picture).sure for picture in junk]) <= 0.2


@pytest.mark.parametrize("text", ["7", "42", "2007", "987654320"])
def test_a_number_has_a_box_round_each_digit(model, text):
    number = read_number(model, printed(text))
    assert (number.text, number.sure) == (text, True)
    assert number.confidence == pytest.approx(np.prod([a.confidence for _, a in number.digits]))
    unboxed = 255 - np.asarray(number.picture)
    for place, ((left, top, right, bottom), _) in enumerate(number.digits):
        assert 30 + 60 * place <= left < right <= 90 + 60 * place
        unboxed[top:bottom, left:right] = 0
    assert unboxed.max() < 128


def test_close_ones_stay_apart(model):
    ones = [(x + 6, 40, x, 160) for x in (100, 122, 144)]
    assert read_number(model, canvas(*ones, size=(560, 200))).text == "111"


def test_a_loose_top_stays_with_its_five(model):
    body = (70, 55, 64, 95, 100, 92, 120, 115, 112, 148, 82, 160, 55, 148)
    picture = canvas(body, (86, 48, 140, 42), (190, 45, 186, 160), size=(560, 200), pen=8)
    assert read_number(model, picture).text == "51"


def test_touching_digits_are_cut_apart_but_not_sure(model):
    number = read_number(model, printed("30", step=40))
    assert (number.text, number.sure) == ("30", False)


@pytest.mark.parametrize("text", ["3.5", "0,25", "-8", "-6.02", ".5", "2,300.50"])
def test_points_commas_and_a_minus_are_read(model, text):
    number = read_number(model, printed(text, step=50))
    assert (number.text, number.sure, number.reason) == (text, True, "")
    assert len(number.digits) == sum(map(str.isdigit, text))


ONE, SEVEN = (70, 60, 66, 220), (130, 62, 220, 60, 170, 220)


@pytest.mark.parametrize("pad", [True, False])
def test_a_point_as_wide_as_the_pen_is_read(model, pad):
    picture = canvas(ONE, SEVEN)
    ImageDraw.Draw(picture).circle((110, 215), 5, "black")
    assert read_number(model, picture, pad=pad).text == "1.7"


@pytest.mark.parametrize(
    ("text", "reason"),
    [("3.5.2", "do not make a number"), ("35=", "left out"), ("3-5", "left out")],
)
def test_a_number_says_why_it_is_not_sure(model, text, reason):
    number = read_number(model, printed(text))
    assert not number.sure and reason in number.reason


@pytest.mark.parametrize("pad", [True, False])
@pytest.mark.parametrize(
    ("text", "strokes"),
    [
        ("17", [ONE, SEVEN]),
        ("17", [(40, 60, 40, 220), SEVEN]),
        ("11", [ONE, (110, 60, 106, 220)]),
        ("-7", [(50, 140, 110, 140), SEVEN]),
    ],
)
def test_several_digits_are_never_one_sure_digit(model, text, strokes, pad):
    answer = classify(model, canvas(*strokes), pad=pad)
    assert not answer.sure and f"the number {text}," in answer.reason


def test_an_empty_picture_is_the_blank_class_if_there_is_one(model):
    sudoku = replace(model, info=model.info.model_copy(update={"blank_class": 0}))
    assert not classify(sudoku, canvas()).pixels.any()


def test_numbers_need_a_handwriting_model(model):
    objects = replace(model, info=model.info.model_copy(update={"preparation": "object"}))
    with pytest.raises(GlassnetError, match="trained on handwriting"):
        read_number(objects, printed("42"))
