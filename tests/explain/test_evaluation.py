import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from engine.explain import robustness
from engine.explain.budget import TRACING, affordable, batches
from engine.explain.evaluation import Evaluation, evaluate, interval, reliability
from engine.explain.snapshot import Snapshot
from engine.nn.loss import score
from engine.training.config import RunConfig

SHIFT = "Shift, pixels"
pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30)


def evaluation(answered):
    labels, answers = np.array(answered).T
    sure = np.random.default_rng(0).random(len(labels))
    return Evaluation(tuple("abcde"), np.arange(len(labels)), labels, answers, sure, sure)


@given(st.integers(0, 500), st.integers(0, 500))
def test_the_interval_is_wilsons(right, wrong):
    total = max(right + wrong, 1)
    expected = binomtest(right, total).proportion_ci(method="wilson")
    assert interval(right, total) == pytest.approx(tuple(expected), abs=1e-6)


@given(pairs)
def test_scores_agree_with_scikit_learn(answered):
    result, both = evaluation(answered), np.array(answered).T
    assert (result.confusion(np.arange(5)) == confusion_matrix(*both, labels=range(5))).all()
    expected = precision_recall_fscore_support(
        *both, labels=range(5), average=None, zero_division=np.nan
    )
    np.testing.assert_allclose(list(result.by_class().values()), expected)


@given(pairs)
def test_cells_and_mistakes_list_their_images_surest_first(answered):
    result = evaluation(answered)
    surest = sorted(range(len(answered)), key=lambda i: -result.confidence[i])
    wrong = [i for i in surest if len(set(answered[i])) == 2]
    label, answer = cell = answered[0]
    assert result.find().tolist() == wrong
    assert result.find(*cell).tolist() == [i for i in surest if answered[i] == cell]
    assert result.find(label=label).tolist() == [i for i in wrong if answered[i][0] == label]
    assert result.find(answer=answer).tolist() == [i for i in wrong if answered[i][1] == answer]


def test_reliability_bins():
    bins = reliability(np.array([0.52, 0.58, 0.9, 1.0]), np.array([True, False, True, True]))
    np.testing.assert_allclose([bins.confidence, bins.accuracy], [[0.55, 0.95], [0.5, 1]])
    assert bins.error == pytest.approx(0.05)
    assert bins.well_filled().counts.tolist() == [2, 2]
    bins = reliability(np.array([0.3] + [0.95] * 10), np.ones(11, bool))
    assert bins.well_filled().counts.tolist() == [10]


def test_evaluation_agrees_with_the_runs_own_scores(trained, mnist):
    run = trained("linear", epochs=1)
    validation, test = (evaluate(Snapshot.of(run), part) for part in ("validation", "test"))
    assert validation.accuracy == pytest.approx(run.state().val_accuracy, abs=2e-4)
    assert test.accuracy == pytest.approx(run.state().test_accuracy, abs=2e-4)
    expected = run.model().probabilities(mnist.images[test.rows[:50]]).max(axis=1)
    np.testing.assert_allclose(test.confidence[:50], expected, rtol=1e-4)


def test_distortions_move_pictures_by_the_stated_amount():
    dots = np.zeros((4, 9, 9, 3), np.uint8)
    dots[:, 4, 6] = 255

    def places(images):
        return np.argwhere(images[..., 2] > 200)[:, 1:].tolist()

    assert places(robustness.shifted(dots, 2)) == [[6, 6], [2, 6], [4, 8], [4, 4]]
    assert places(robustness.rotated(dots, 90)) == [[2, 4], [6, 4]] * 2
    assert not robustness.shifted(dots, 20).any()
    grey = np.full((20, 28, 28, 1), 128, np.uint8)
    assert robustness.noisy(grey, 10).std() == pytest.approx(25.5, abs=0.5)
    for distort in robustness.DISTORTIONS.values():
        assert (distort(dots, 0) == dots).all()


def test_convolution_stands_a_shift_better_than_a_dense_network(trained):
    small = {"epochs": 1, "train_images": 8000}
    dense, conv, linear = (trained(name, **small) for name in ("mlp", "quick-cnn", "linear"))
    flat, shared = (
        [robustness.accuracy(Snapshot.of(run), "validation", 1000, SHIFT, by) for by in (0, 3)]
        for run in (dense, conv)
    )
    assert flat[0] == pytest.approx(dense.state().val_accuracy, abs=0.03)
    assert flat[1] + 0.1 < shared[1] < shared[0]
    trained("linear", dataset="fashion-mnist-sample", epochs=1)
    assert robustness.rivals(dense) == [conv, linear]
    assert "conv" in robustness.counterpart(dense).layers
    assert "conv" not in robustness.counterpart(conv).layers
    untrained = trained("quick-cnn", learning_rate=1e-9, epochs=1, train_images=128)
    assert robustness.fair_match(dense, conv) and not robustness.fair_match(dense, untrained)
    assert robustness.rivals(dense)[0] == conv


@pytest.mark.parametrize("side", [2, 3, 8, 9, 28, 256])
def test_the_convolutional_rival_fits_pictures_of_any_size(side):
    assert RunConfig(layers=robustness._convolutions(side)).network((side, side, 3), 2).size < 1e6


def test_every_snapshot_is_calibrated(trained, mnist):
    run = trained("mlp", epochs=1, train_images=8000, label_smoothing=0.5)
    images, labels = mnist.images[mnist.test[:1000]], mnist.labels[mnist.test[:1000]]
    for step in run.snapshots()[-3:]:
        shares = Snapshot.of(run, step).model().probabilities(images)
        assert shares.max(axis=1).mean() == pytest.approx(score(shares, labels)[1], abs=0.04)


def test_scoring_that_is_left_carries_on_where_it_was(trained):
    snapshot, heard = Snapshot.of(trained("linear", epochs=1)), []

    def leave(done):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        evaluate(snapshot, "test", leave)
    assert len(evaluate(snapshot, "test", heard.append).answers) == 10_000
    assert 0 < heard[0] < heard[-1] < 1


def test_samples_and_batches_shrink_as_images_and_classes_grow():
    config, rows = RunConfig(layers="conv 16, relu, maxpool 2, dense 8"), np.arange(5000)
    small, large = config.network((28, 28, 1), 10), config.network((256, 256, 3), 10)
    assert affordable(small, 1000) == 1000 and affordable(large, 1000) < 300
    assert max(map(len, batches(large, rows, TRACING))) == 1
    pieces = batches(config.network((8, 8, 1), 10_000), rows)
    assert max(map(len, pieces)) <= 200 and (np.concatenate(pieces) == rows).all()
