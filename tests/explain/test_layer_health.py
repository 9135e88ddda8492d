import numpy as np
import pytest

from engine import RunConfig, create_run, train
from engine.explain.layer_health import (
    SAMPLE,
    health_history,
    histogram,
    layer_health,
    layer_weights,
)
from engine.explain.snapshot import Snapshot


def test_the_measures_of_one_plain_step(mnist):
    """With one batch of the very sample, the real step is α times the measured gradient."""
    config = RunConfig(layers="dense 20, relu, dense 15, sigmoid", optimizer="sgd", epochs=1)
    run = create_run(config.replace(learning_rate=0.5, train_images=SAMPLE, batch_size=SAMPLE))
    train(run)
    start, end = Snapshot.of(run, 0), Snapshot.of(run, 1)
    for layer in (1, 3, 5):
        step = np.linalg.norm(layer_weights(end, layer, as_change=True))
        assert 0.5 * layer_health(start).gradient[layer] == pytest.approx(step, rel=1e-3)
        ratio = step / np.linalg.norm(layer_weights(end, layer))
        assert layer_health(end).update_ratio[layer] == pytest.approx(ratio, rel=1e-3)
    middles, density = histogram(start, 1)
    spread = np.average(middles**2, weights=density) ** 0.5
    assert spread == pytest.approx((2 / 784) ** 0.5, rel=0.03)
    assert health_history(run) == {0: layer_health(start), 1: layer_health(end)}
    assert list(health_history(run, lambda _: run.snapshot_path(1).unlink(missing_ok=True))) == [0]


def test_dead_and_saturated_units_are_counted(mnist):
    config = RunConfig(layers="conv 4, relu, dense 8, tanh", epochs=1, train_images=100)
    network = config.network((28, 28, 1), 10)
    weights = np.zeros(network.size, np.float32)
    layers = network.unpack(weights)
    layers[0]["b"][:], layers[3]["b"][:3] = (1, 1, -1, 1), (9, -9, 9)
    run = create_run(config, weights=weights)
    train(run)
    signs = layer_health(Snapshot.of(run, 0))
    assert (signs.dead, signs.saturated) == ({1: 0.25}, {4: pytest.approx(3 / 8)})


def test_a_block_counts_as_one_layer_and_a_frozen_one_has_no_gradient(mnist):
    layers = "flatten, frozen(dense 4), residual(dense 4, relu, dense 4)"
    config = RunConfig(layers=layers, epochs=1, train_images=100)
    network = config.network((28, 28, 1), 10)
    weights = np.zeros(network.size, np.float32)
    block = len(network.layers) - 2
    arrays = network.unpack(weights)[block]
    arrays["0.b"][:], arrays["0.W"][0, 0], arrays["2.W"][0, 0] = (1, -1, -1, -1), 3, 4
    run = create_run(config, weights=weights)
    train(run)
    health = layer_health(Snapshot.of(run, 0))
    assert (health.dead, health.size) == ({block: 0.75}, {block: 5, block + 1: 0})
