"""Each experiment really shows its lesson."""

import numpy as np
import pytest

from engine.lessons.experiments import latest_runs, start_experiment
from engine.runs import control
from engine.runs.store import delete_run, list_runs
from engine.runs.worker import train


@pytest.fixture
def outcome(monkeypatch):
    """The two finished runs of an experiment, the better one first."""
    monkeypatch.setattr(control, "start", train)

    def get(title):
        start_experiment(title)
        runs = list(latest_runs(title).values())
        assert [run.state().status for run in runs] == ["finished"] * 2
        return runs

    return get


def accuracy(run):
    return run.state().val_accuracy


def moved(run):
    """How far each W has gone since the start."""
    change = run.snapshot(run.state().step)["weights"] - run.snapshot(0)["weights"]
    return [np.linalg.norm(own["W"]) for own in run.network.unpack(change) if own]


def test_a_rate_too_high_kills_most_units(outcome, mnist):
    good, bad = outcome("Learning rate")
    assert accuracy(good) > 0.92 and accuracy(bad) < 0.7
    model = bad.model("latest")
    A = model.network.trace(model.weights, model.scaling(mnist.images[:1000]))[-2]
    assert (A == 0).all(axis=0).mean() > 0.5
    control.add_epochs(bad, 1)
    train(bad)
    assert latest_runs("Learning rate")["Learning rate 2"] == bad


def test_zero_weights_never_move(outcome):
    good, bad = outcome("Zero start")
    assert accuracy(good) > 0.92 and accuracy(bad) < 0.13
    assert moved(bad) == [0, 0]


def test_deep_sigmoids_starve_the_first_layer(outcome):
    relu, sigmoid = outcome("Sigmoid or ReLU")
    assert accuracy(relu) > 0.88 and accuracy(sigmoid) < 0.15
    assert moved(sigmoid)[0] < moved(relu)[0] / 100


def test_a_deep_plain_network_fails_where_its_residual_twin_learns(outcome):
    residual, plain = outcome("Plain or residual")
    assert residual.network.trainable == plain.network.trainable
    assert accuracy(residual) > 0.8 and accuracy(plain) < 0.4


def test_augmentation_cures_overfitting(outcome):
    cured, overfitted = (run.curve() for run in outcome("Overfitting"))
    assert overfitted["train_accuracy"][-1] == 1
    assert overfitted["val_jce"][-1] > 1.15 * overfitted["val_jce"].min()
    assert cured["val_jce"][-5:].mean() < 0.7 * overfitted["val_jce"].min()


def test_small_batches_learn_more_in_an_epoch(outcome):
    small, large = outcome("Batch size")
    assert [run.state().steps_per_epoch for run in (small, large)] == [625, 5]
    assert accuracy(small) > accuracy(large) + 0.07


def test_convolution_wins_at_equal_parameters(outcome):
    convolutional, dense = outcome("Convolution")
    assert 7900 < convolutional.network.trainable <= dense.network.trainable < 8000
    assert accuracy(convolutional) > accuracy(dense) + 0.04


def test_the_newest_pair_is_found_after_renaming_and_deleting(monkeypatch):
    monkeypatch.setattr(control, "start", lambda run: None)
    assert latest_runs("Zero start") == {}
    start_experiment("Zero start")
    first = latest_runs("Zero start")
    start_experiment("Zero start")
    start_experiment("Learning rate")  # its first run has the same settings
    second = latest_runs("Zero start")
    assert set(second.values()) == set(list_runs()[2:4])
    second["Zero start"].rename("mine")
    delete_run(second["Random start"])
    assert list(latest_runs("Zero start").values()) == [first["Random start"], second["Zero start"]]
