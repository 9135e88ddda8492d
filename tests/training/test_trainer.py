import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

from engine import GlassnetError, RunConfig, Trainer
from engine.data.dataset import make_dataset
from engine.nn.layer import Mode
from engine.nn.loss import targets
from engine.nn.training import backpropagate
from engine.training.trainer import DivergedError

WIDE = "conv 16 padding=same, {}relu, conv 16 padding=same, relu, maxpool 2"


@pytest.fixture(scope="module")
def small(mnist):
    parts = np.repeat([0, 1, 2], [259, 60, 20])
    return make_dataset("small", mnist.images[:339], mnist.labels[:339], parts, mnist.info.classes)


@pytest.mark.parametrize(
    "layers", [WIDE.format(""), WIDE.format("batchnorm, "), "dense 9, batchnorm"]
)
def test_a_step_cut_into_lanes_and_slices_is_the_whole_batch_step(small, layers):
    config = RunConfig(layers=layers, optimizer="sgd", learning_rate=0.1, batch_size=259)
    with Trainer(config, small, cores=2) as trainer:
        network, weights = trainer.network, trainer.team.weights.astype(float)
        assert trainer.team.job.plan.lanes > 1
        trainer.train_epoch()
    gradient = np.empty(network.trainable)
    forward = network.bind(network.contexts(weights, gradient, Mode(True, keeps_statistics=True)))
    x = trainer.model().scaling(small.images[small.train], float)
    backpropagate(forward, x, targets(small.labels[small.train], 10), 259)
    weights[: network.trainable] -= 0.1 * gradient
    assert_allclose(trainer.team.weights, weights, atol=2e-5)


@pytest.mark.parametrize("extra", ["dropout 0.3, ", "batchnorm, "])
def test_the_number_of_cores_changes_no_bit(small, extra):
    config = RunConfig(layers=WIDE.format(extra), rotate=10, elastic=1, l2=1e-4, batch_size=256)
    results = []
    for cores in (1, 2, 5):
        with Trainer(config, small, cores=cores) as trainer:
            assert trainer.team.job.plan.lanes > 3  # the last batch, of 3, is smaller than that
            trainer.train_epoch()
            results.append(trainer.team.weights.tobytes())
    assert results[0] == results[1] == results[2]
    assert psutil.Process().children() == []


def test_lanes_that_share_one_recording_keep_their_own_dropout_masks(small):
    config, results = RunConfig(layers="conv 40, relu, maxpool 2, dropout", batch_size=200), []
    for cores in (1, 2):
        with Trainer(config, small, cores=cores) as trainer:
            plan = trainer.team.job.plan
            assert plan.lanes > 1 and plan.lanes * plan.slice_size < 200
            trainer.train_epoch()
            results.append(trainer.team.weights.tobytes())
    assert results[0] == results[1]


def test_quick_cnn_reads_mnist_after_one_epoch(trained):
    state = trained("quick-cnn").state()
    assert (state.status, state.epoch) == ("finished", 1)
    assert state.test_accuracy > 0.988


def test_colour_pictures_of_any_size_and_three_classes():
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 3
    images = rng.integers(0, 100, (300, 9, 14, 3)) + 120 * np.eye(3, dtype=int)[labels, None, None]
    data = make_dataset("tints", images.astype(np.uint8), labels, np.arange(300) // 200, "rgb")
    config = RunConfig(layers="conv 4, relu, avgpool 2", inputs="z-score", batch_size=8, shift=1)
    with Trainer(config, data) as trainer:
        assert [trainer.train_epoch() for _ in range(3)][-1].val_accuracy == 1
    assert (trainer.model().probabilities(data.images).argmax(axis=1) == labels).all()


def test_early_stopping_keeps_the_best_epoch(small):
    with Trainer(RunConfig(learning_rate=0.05, epochs=500, patience=3), small) as trainer:
        points = []
        while not trainer.finished:
            points.append(trainer.train_epoch())
    best = max(points, key=lambda point: (point.val_accuracy, -point.val_jce))
    assert len(points) == best.epoch + 3
    guesses = trainer.model().probabilities(small.images[small.validation]).argmax(axis=1)
    assert (guesses == small.labels[small.validation]).mean() == best.val_accuracy


def test_more_epochs_start_a_new_cycle(small):
    with Trainer(RunConfig(schedule="cosine", epochs=2, batch_size=8), small) as trainer:
        rates = [trainer.train_epoch().learning_rate for _ in range(4)]
    assert trainer.config.cycles == ((2, 2),)
    assert rates[:2] == pytest.approx(rates[2:]) and rates[0] > 100 * rates[1]


def test_divergence_is_explained():
    with Trainer(RunConfig(optimizer="sgd", learning_rate=0.3, l2=10)) as trainer:
        with pytest.raises(DivergedError, match="With L2 at 10"):
            trainer.train_epoch()
        assert np.isfinite(trainer.model().weights).all()


def test_a_network_too_large_is_refused_with_its_estimate(small):
    with pytest.raises(GlassnetError, match=r"need about [\d,.]+ GB"):
        Trainer(RunConfig(layers="dense 65536, " * 30), small)


def test_images_of_the_wrong_shape_are_refused(trained):
    with pytest.raises(GlassnetError, match=r"\(n, 28, 28, 1\), not \(28, 28\)"):
        trained("quick-cnn").model().probabilities(np.zeros((28, 28)))
