"""A recording, played on new numbers, against the same code run directly."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.fast.replay import Recording, Replayed, Scratch, play
from engine.nn.loss import softmax


def test_an_input_that_is_read_again_is_not_overwritten():
    def function(_, x):
        a = x + 1
        b = a * 2
        c = a[::-1] - b
        return np.cumsum(c * c.T + a, axis=1)

    replayed = Replayed(function)
    for x in np.random.default_rng(0).normal(size=(2, 3, 3)):
        assert_allclose(replayed(x), function(None, x))


def test_recordings_that_share_scratch_keep_their_results_across_a_pause():
    scratch, x, y, all_stages = Scratch(), np.array([[1.0], [5.0]]), np.zeros((2, 1)), []
    for row in range(2):
        recording = Recording()
        kept = 2 * (recording.watch(x[row]) + 1)
        recording.pause()
        recording.watch(y[row])[:] = kept + 3 * recording.watch(x[row])
        all_stages.append(recording.stages(scratch))
    for stages in zip(*all_stages, strict=True):
        for calls in stages:
            play(calls)
    assert y.tolist() == [[7], [27]]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda x: x * 2 if x[:1] > 0 else x,
        lambda x: x * x[0],
        lambda x: np.asarray(x),
        lambda x: np.add(x, 1, out=np.empty(3)),
        lambda x: np.concatenate([x, x]),
        lambda x: x.copy().fill(0),
        lambda x: x.copy().__setitem__([0, 1], 0),
    ],
)
def test_what_a_recording_cannot_follow_is_refused_rather_than_frozen(misuse):
    with pytest.raises(TypeError, match="A recording"):
        misuse(Recording().watch(np.ones(3)))


def test_a_model_answers_alike_for_any_batch_and_from_many_threads(trained, mnist):
    model, images = trained("quick-cnn").model(), mnist.images[:150]
    Z = model.network.trace(model.weights, model.scaling(images))[-1]
    parts = [slice(i, i + size) for size in (0, 1, 2, 20, model.slice_size, 140) for i in range(8)]
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda part: model.probabilities(images[part]), parts))
    for part, answer in zip(parts, answers, strict=True):
        assert_allclose(answer, softmax(Z / model.temperature)[part], atol=1e-5)
    assert_allclose(model.logits(images[:1] / 1.0), Z[:1], atol=1e-4)


@pytest.mark.parametrize("copied", [deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_of_a_used_model_gives_its_own_answers(copied, trained, mnist):
    model = trained("quick-cnn").model()
    model.probabilities(mnist.images[:1])
    other = mnist.images[1:2]
    assert_allclose(copied(model).probabilities(other), model.probabilities(other), atol=1e-6)
