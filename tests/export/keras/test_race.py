import sys

import numpy as np
import pytest

from engine.errors import GlassnetError
from engine.export.keras.process import in_keras
from engine.export.keras.race import race, stored_race
from engine.runs import control, locks
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training.config import RunConfig


def test_keras_retraces_a_run_with_everything_switched_on(mnist):
    config = RunConfig(
        layers="conv 3 kernel=5 stride=3, batchnorm, tanh", inputs="z-score", train_images=1250,
        batch_size=50, epochs=1, cycles=[(1, 1)], rate_changes=[(40, 0.004)], schedule="one-cycle",
        optimizer="adamw", learning_rate=0.01, weight_decay=0.5, l2=0.001, label_smoothing=0.1,
        shift=2, rotate=15, seed=3,
    )  # fmt: skip
    run = create_run(config, extra=(mnist.images[:75], np.repeat([-1, 3, 5], 25).astype("i4")))
    train(run)
    assert stored_race(run) is None
    heard = []
    result = race(run, lambda done: heard.append((done, locks.is_held("training"))))

    ours = run.curve()[run.curve()["whole"] == 1]
    ends = [result.epoch.index(1), result.epoch.index(2)]
    np.testing.assert_allclose(np.take(result.val_jce, ends), ours["val_jce"], rtol=1e-3)
    np.testing.assert_allclose(np.take(result.val_accuracy, ends), ours["val_accuracy"], atol=2e-3)
    assert result.val_jce[0] == pytest.approx(run.state().start_jce, rel=1e-4)
    in_last_epoch = np.array(result.train_jce[ends[0] + 1 :]).mean()
    assert in_last_epoch == pytest.approx(ours["train_jce"][-1], rel=0.05)
    assert len(result.epoch) >= 20
    assert np.all(np.diff(result.seconds) > 0)
    assert result.images_per_second * result.seconds[-1] == pytest.approx(run.state().images)
    assert heard[-1] == (1, True)
    assert not locks.is_held("training")
    assert stored_race(run).val_jce == result.val_jce

    control.add_epochs(run, 1)
    train(run)
    assert stored_race(run) is None


def test_a_race_that_cannot_start_says_why(monkeypatch):
    run = create_run(RunConfig())
    with pytest.raises(GlassnetError, match="no finished training"):
        race(run)
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(GlassnetError, match="extra `tensorflow`"):
        race(run)


def test_a_race_can_be_cancelled_while_it_waits_its_turn(trained):
    def cancel(done):
        raise KeyboardInterrupt

    run = trained("linear", epochs=1)
    with locks.turn_to_train(), pytest.raises(KeyboardInterrupt):
        race(run, cancel)
    assert stored_race(run) is None


def test_a_broken_tensorflow_gives_one_line(tmp_path, monkeypatch):
    (tmp_path / "keras.py").write_text("raise ImportError('no AVX\\nhere')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(GlassnetError, match=r"^TensorFlow failed\. .*no AVX here$"):
        in_keras("export.keras.file:keras_bytes", None)
    (tmp_path / "keras.py").write_text("import os; os._exit(9)")
    with pytest.raises(GlassnetError, match="ended early"):
        in_keras("export.keras.file:keras_bytes", None)
