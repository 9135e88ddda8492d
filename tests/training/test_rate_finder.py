from contextlib import suppress

import pytest

from engine.runs.store import all_runs
from engine.training.presets import preset
from engine.training.rate_finder import find_rate
from engine.training.trainer import DivergedError, Trainer


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_suggestion_beats_rates_thirty_times_lower_and_higher(optimizer):
    config = preset("mlp", layers="dense 64, relu", optimizer=optimizer, epochs=1)
    config = config.replace(train_images=10_000)
    rate = find_rate(config).suggestion

    def accuracy(rate):
        with (
            Trainer(config.replace(learning_rate=rate), cores=1) as trainer,
            suppress(DivergedError),
        ):
            return trainer.train_epoch().val_accuracy
        return 0

    assert accuracy(rate) > max(0.8, accuracy(rate / 30), accuracy(rate * 30))
    assert all_runs() == []


def test_a_network_that_cannot_learn_gets_no_suggestion():
    assert find_rate(preset("linear", layers="maxpool 7, maxpool 4")).suggestion is None
