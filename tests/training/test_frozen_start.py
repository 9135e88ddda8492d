"""Training a head on features that were worked out once is training the whole network."""

from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.data.dataset import make_dataset
from engine.runs import control
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training import frozen_start
from engine.training.config import RunConfig
from engine.training.model import Model
from engine.training.trainer import Trainer

LAYERS = "frozen(conv 4, batchnorm, relu, maxpool 4), depthwise, frozen(conv 3 1), tanh"


def noise(side, count):
    images = np.random.default_rng(0).integers(0, 256, (count, side, side, 3), np.uint8)
    return make_dataset("noise", images, np.arange(count) % 2, np.arange(count) % 3, "ab")


def test_the_head_learns_what_the_whole_network_would():
    config, data, found = RunConfig(layers=LAYERS, batch_size=8), noise(20, 60), []
    for room, shape in [(10**9, (4, 4, 4)), (10**9, (4, 4, 4)), (0, (20, 20, 3))]:
        told, extra = [], (data.images[:3], data.labels[:3])
        with (
            patch.object(frozen_start, "MOST_BYTES", room),
            Trainer(config, data, cores=1, extra=extra, on_features=told.append) as trainer,
        ):
            assert trainer.team.job.network.shapes[0] == shape
            assert told[-1:] == ([] if found else [1])  # the second finds the first one's features
            trainer.train_epoch()
            found.append(trainer.model().weights)
    assert np.array_equal(found[0], found[1])
    assert_allclose(found[0], found[2], atol=1e-5)


def test_pauses_before_and_after_the_features_change_nothing():
    config = RunConfig(dataset="fashion-mnist-sample", layers=LAYERS, epochs=2, train_images=300)
    run = create_run(config)
    halted = train(run, cores=1, watch=lambda at: at.features_done == 0 and control.pause(run))
    assert (halted.status, halted.features_done) == ("paused", None)
    train(run, cores=1, one_epoch=True)
    assert train(run, cores=1).weights_digest == train(create_run(config), cores=1).weights_digest


@pytest.mark.parametrize("count", [0, 1, 3, 9])
def test_large_images_get_the_plain_layers_logits(count):
    data = noise(120, 9)
    config = RunConfig(layers="conv 8, relu, maxpool 4, depthwise, squeeze-excite, avgpool 9")
    network = config.network(data.info.shape, 2)
    model = Model(config, data.info, network.initial_weights("he", np.random.default_rng(0)))
    plain = network.trace(model.weights, model.scaling(data.images))[-1]
    assert_allclose(model.logits(data.images[:count]), plain[:count], atol=1e-5)
