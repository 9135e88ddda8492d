"""Every fault here is a real one, in a real run."""

import numpy as np
import pytest

from benchmarks.diagnosis import Cell, excerpt, stored_runs, verdict
from engine import RunConfig, create_run, preset, train
from engine.data.dataset import make_dataset, write_dataset
from engine.data.user_datasets import folder_of
from engine.explain.diagnosis import diagnose
from engine.runs import control
from engine.training.presets import PRESETS

FROM_SCRATCH = [name for name in PRESETS if name not in ("photos", "resnet")]
"""In a run as short as these, resnet's learning rate really is too high."""
SOUND = RunConfig(layers="dense 64, relu", epochs=2, train_images=8000)
SGD = {"optimizer": "sgd", "learning_rate": 0.1}
FAULTS = [
    ("Diverged", SGD | {"learning_rate": 500}),
    ("Too much regularisation", SGD | {"learning_rate": 0.3, "l2": 10}),
    ("Too much regularisation", {"l2": 1}),
    ("Weights too large", SGD | {"layers": "dense 64, relu, " * 5, "initialisation": "normal"}),
    ("Identical units", {"initialisation": "zeros"}),
    ("Identical units", {"initialisation": "zeros", "layers": "dense 64, sigmoid"}),
    ("Dead units", {"learning_rate": 0.3, "layers": "dense 64, relu, " * 2}),
    ("Steps too large", {"learning_rate": 1, "layers": "dense 64, tanh"}),
    ("Vanishing gradients", SGD | {"layers": "dense 32, sigmoid, " * 5}),
    ("Too few steps", {"train_images": 200}),
    ("Steps too small", {"learning_rate": 1e-6}),
]


def finished(config, **start):
    run = create_run(config, **start)
    train(run)
    return run


@pytest.mark.parametrize(("fault", "changes"), FAULTS)
def test_a_fault_is_named_and_its_fix_helps(fault, changes):
    run = finished(SOUND.replace(**changes))
    finding = diagnose(run)
    assert finding.fault == fault
    fixed = finished(finding.fixed)
    assert fixed.state().val_accuracy > max((run.state().val_accuracy or 0) + 0.15, 0.75)
    assert getattr(diagnose(fixed), "fault", None) != fault


@pytest.mark.parametrize(
    "cell",
    [
        Cell("classic-mlp", "adam", "one-cycle", 1, factor=1000),
        Cell("classic-mlp", "adam", "one-cycle", 1, factor=1e4, span="from mid-run"),
        Cell("linear", "momentum", "step", 1, factor=1e-4, l2=0.1),
    ],
    ids=lambda cell: f"{cell.network}-{cell.factor:g}",
)
def test_cells_of_the_benchmark(cell):
    excerpt.cache_clear()  # each test has a store of its own
    stored_runs.cache_clear()
    assert verdict(cell) == ("broken", "right cause, mended")
    assert verdict(cell.twin) == ("healthy", "left alone")


def test_a_network_too_costly_to_try_out_gets_the_usual_rate(monkeypatch):
    monkeypatch.setattr("engine.explain.diagnosis.pilot.MOST_BYTES", 0)
    finding = diagnose(finished(SOUND.replace(**SGD | {"learning_rate": 1e-5})))
    assert (finding.cause, finding.fixed) == ("rate too low", SOUND.replace(**SGD))


def test_units_that_are_dead_at_a_usual_rate_get_leaky_relu():
    network = SOUND.network((28, 28, 1), 10)
    weights = network.initial_weights("he", np.random.default_rng(0))
    network.unpack(weights)[1]["b"][:] = -5
    run = finished(SOUND, weights=weights)
    finding = diagnose(run)
    assert (finding.fault, finding.fixed.layers) == ("Dead units", "dense 64, leaky-relu 0.1")
    assert "100% of the units" in finding.evidence
    fixed = finished(finding.fixed, weights=weights)
    assert fixed.state().val_accuracy > run.state().val_accuracy + 0.3


def test_overfitting_is_measured_and_its_fix_helps():
    run = finished(SOUND.replace(train_images=300, epochs=30, learning_rate=0.01))
    finding = diagnose(run)
    assert finding.fault == "Overfitting"
    assert "100.0% of its training images" in finding.evidence
    assert f"{run.curve()['val_accuracy'][-1]:.1%} of new ones" in finding.evidence
    fixed = finished(finding.fixed)
    assert fixed.state().val_accuracy > run.state().val_accuracy + 0.02
    assert fixed.curve()["val_jce"][-1] < run.curve()["val_jce"][-1]


def test_a_stall_with_no_known_cause_offers_no_settings():
    finding = diagnose(finished(SOUND.replace(layers="dense 64, relu, dropout 0.99")))
    assert (finding.fault, finding.fixed) == ("Stalled", None)


def test_thousands_of_classes_that_have_barely_begun_get_more_epochs():
    rng, labels = np.random.default_rng(0), np.arange(12_000) % 2000
    images = rng.integers(0, 256, (2000, 8, 8, 1), np.uint8)[labels]
    parts, names = np.arange(12_000) // 10_000, [str(number) for number in range(2000)]
    write_dataset(make_dataset("many", images, labels, parts, names), folder_of("many"))
    run = finished(RunConfig(dataset="many", layers="dense 32, relu", epochs=3))
    assert diagnose(run).remedy == "Train for 30 epochs"


def test_a_rate_raised_in_mid_run_is_the_one_that_gets_fixed():
    run = create_run(SOUND.replace(**SGD))
    train(run, one_epoch=True)
    control.set_learning_rate(run, 900)
    assert train(run).status == "diverged"
    assert diagnose(run).fixed == SOUND.replace(**SGD)


def test_a_fix_that_changes_the_layers_does_not_borrow_the_old_ones():
    deep = SOUND.replace(**SGD, layers="dense 16, sigmoid, " * 4, epochs=1)
    run = finished(deep.replace(start_from=finished(deep).id))
    assert finished(diagnose(run).fixed).state().val_accuracy > 0.4


def test_a_taught_copy_is_not_judged_by_its_settings(mnist):
    extra = mnist.images[:5], mnist.labels[:5]
    run = finished(SOUND.replace(train_images=200), extra=extra)
    assert run.state().val_accuracy < 0.5
    assert diagnose(run) is None


def test_a_run_paused_in_its_first_steps_is_not_judged():
    run = create_run(SOUND.replace(train_images=200))
    assert diagnose(run) is None
    assert train(run, one_epoch=True).val_accuracy < 0.5
    assert diagnose(run) is None


@pytest.mark.parametrize("name", FROM_SCRATCH)
def test_a_short_run_of_a_preset_raises_nothing(name):
    short = {"dataset": "fashion-mnist-sample", "train_images": 4000, "epochs": 1}
    if name == "handwriting":
        short |= {"dataset": "mnist", "pen_styles": 500}
    if name == "classic-mlp":
        short |= {"train_images": 0, "epochs": 5}
    assert diagnose(finished(preset(name, **short))) is None


@pytest.mark.soak
@pytest.mark.parametrize("name", FROM_SCRATCH)
def test_a_whole_preset_raises_nothing(name):
    assert diagnose(finished(preset(name))) is None
