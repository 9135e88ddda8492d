import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from engine import GlassnetError, RunConfig, Trainer, preset
from engine.data.augment import Augmentation
from engine.data.dataset import make_dataset
from engine.fast.parallel.plan import plan_training
from engine.fast.parallel.team import Team
from engine.training.trainer import DivergedError

WIDE = "conv 16 padding=same, {}relu, conv 16 padding=same, relu, maxpool 2"


@pytest.fixture(scope="module")
def small(mnist):
    parts = np.repeat([0, 1, 2], [259, 60, 20])
    return make_dataset("small", mnist.images[:339], mnist.labels[:339], parts, mnist.info.classes)


@pytest.mark.parametrize("layers", [WIDE.format("batchnorm, "), "dense 200, tanh"])
def test_plain_training_takes_the_same_steps_in_one_process(small, layers, children):
    config, teams = RunConfig(layers=layers, batch_size=100, beta2=0.9, rotate=10, l2=1e-3), []
    for plain in (False, True):
        with Trainer(config, small, cores=2, plain=plain) as trainer:
            assert bool(children()) != plain
            start = trainer.team.weights.copy()
            trainer.train_epoch()
            teams.append(trainer.team)
    weights = slice(trainer.network.weight_count)
    fast, plain = ([team.weights[weights] - start[weights], team.moments] for team in teams)
    for ours, defined in zip(fast, plain, strict=True):
        assert np.linalg.norm(ours - defined) < 0.02 * np.linalg.norm(defined)


@pytest.mark.parametrize("name", ["classic-mlp", "keras-convnet", "handwriting", "fashion-cnn"])
def test_the_larger_presets_can_use_eight_cores(name):
    config = preset(name)
    assert plan_training(config.network((28, 28, 1), 10), config.batch_size).lanes == 8


def test_the_callers_blas_threads_are_left_as_they_were(small):
    with threadpool_limits(2, "blas"):
        with Trainer(RunConfig(), small) as trainer:
            trainer.train_epoch()
        trainer.model().probabilities(np.zeros((3000, 28, 28)))
        assert {x["num_threads"] for x in threadpool_info() if x["user_api"] == "blas"} == {2}


def test_a_member_that_fails_reports_its_own_error(small):
    with Trainer(RunConfig(layers="dense 200"), small, cores=2) as trainer:
        job = replace(trainer.team.job, augmentation=Augmentation(shift="far"))
    team = Team(job, cores=2)
    team._leader.job = trainer.team.job
    with pytest.raises(GlassnetError, match=r"A training process failed\. Unexpected \w+Error"):
        team.train(128, 0, np.ones(1))


def test_few_training_images_means_that_many(mnist):
    with Trainer(preset(train_images=100), mnist) as trainer:
        trainer.train_epoch()
    assert trainer.progress.images == 100
    assert preset(train_images=100, pen_styles=50).pen_styles == 50


def test_an_epochs_leftover_batch_is_not_a_point_by_itself(small):
    with Trainer(RunConfig(batch_size=128), small) as trainer:
        trainer.team.job = replace(
            trainer.team.job, plan=replace(trainer.team.job.plan, round_steps=2)
        )
        trainer.train_round()
        before = trainer.probe()
        trainer.train_round()  # the last 3 of 259
        assert trainer.end_epoch().train_jce == pytest.approx(before.train_jce, rel=0.02)


def test_thousands_of_classes_train_in_little_memory():
    count, rng = 53_000, np.random.default_rng(0)
    images, parts = rng.integers(0, 255, (count, 8, 8, 1), np.uint8), np.arange(count) >= 3000
    data = make_dataset("many", images, np.arange(count) % 3000, parts, [*map(str, range(3000))])
    tracemalloc.start()
    with Trainer(RunConfig(layers="dense 8"), data, cores=1) as trainer:
        point = trainer.train_epoch()
    assert trainer.model().accuracy(data, data.validation) == pytest.approx(point.val_accuracy)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize("extra", ["dropout 0.3, ", "batchnorm, "])
def test_the_number_of_cores_changes_no_bit(small, extra, children):
    config = RunConfig(
        layers=WIDE.format(extra) + ", dense 40", rotate=10, elastic=1, l2=1e-4, batch_size=256
    )
    results = []
    for cores in (1, 2, 5):
        with Trainer(config, small, cores=cores) as trainer:
            assert trainer.team.job.plan.lanes > 3  # the last batch, of 3, is smaller than that
            trainer.train_epoch()
            results.append(trainer.team.weights.tobytes())
    assert results[0] == results[1] == results[2]
    assert children() == []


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


def test_early_stopping_also_works_when_the_last_epoch_is_kept(small):
    config = RunConfig(learning_rate=0.05, epochs=500, patience=3, keep="last")
    with Trainer(config, small) as trainer:
        while not trainer.finished:
            trainer.train_epoch()
    assert trainer.progress.best_epoch == trainer.progress.epoch == trainer.progress.peak[0] + 3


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
