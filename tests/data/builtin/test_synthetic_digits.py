import numpy as np
import pytest
from scipy import ndimage

from engine.data.builtin.synthetic_digits import generated_digits
from engine.nn.loss import NO_CLASS


@pytest.mark.parametrize("count", [0, 1, 7, 1234])
def test_any_count_is_exact_and_repeatable(count):
    images, labels = generated_digits(count)
    assert (images.shape, images.dtype) == ((count, 28, 28, 1), np.uint8)
    assert (labels.shape, labels.dtype) == ((count,), np.int32)
    again = generated_digits(count)
    assert (again[0] == images).all() and (again[1] == labels).all()


def test_digits_are_balanced_and_a_fifth_is_junk():
    labels = generated_digits(3000)[1]
    assert np.mean(labels == NO_CLASS) == pytest.approx(0.2, abs=0.002)
    assert np.bincount(labels[labels != NO_CLASS]).tolist() == [240] * 10


def test_digits_have_the_form_of_mnist(mnist):
    images, labels = generated_digits(1000)
    digits = images[labels != NO_CLASS, ..., 0]
    centres = np.array([ndimage.center_of_mass(image) for image in digits])
    assert abs(centres - 14).mean() < 0.25  # MNIST is centred to the nearest pixel
    assert abs(centres - 14).max() < 1.5
    assert np.median((digits > 60).any(axis=2).sum(axis=1)) == 20
    assert digits.mean() == pytest.approx(mnist.info.mean[0], rel=0.2)


def test_a_network_that_never_saw_them_agrees_with_each_class(trained_once):
    images, labels = generated_digits(2000)
    guesses = trained_once("quick-cnn").model().logits(images).argmax(axis=1)
    assert [np.bincount(guesses[labels == digit]).argmax() for digit in range(10)] == [*range(10)]
