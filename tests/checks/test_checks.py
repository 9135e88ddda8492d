import sys

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from engine.checks import finite_differences
from engine.checks.finite_differences import finite_difference_errors
from engine.checks.report import (
    DIFFERENCES,
    KERAS,
    TRAINING,
    against,
    against_differences,
    against_training,
    keras_findings,
    run_checks,
)
from engine.checks.samples import Sample, make_trial
from engine.cli import main
from engine.errors import GlassnetError
from engine.fast.layers import fusion
from engine.fast.layers.network import TWINS
from engine.nn import optimizers
from engine.nn.notation import LAYERS, kinds_named
from engine.training.config import RunConfig
from engine.training.presets import PRESETS, preset

EVERY_LAYER = (
    "conv 4 kernel=4 stride=2 padding=same, batchnorm, relu, maxpool 2, dropout 0.3, "
    "conv 3 padding=2, leaky-relu 0.2, maxpool 2, residual(conv 3 kernel=1, tanh), "
    "depthwise 2 padding=1, hard-swish, squeeze-excite 5, avgpool 2, "
    "frozen(conv 4 1, batchnorm, dropout), global-avgpool, flatten, "
    "dense 6, batchnorm, sigmoid, features, dropout 0.2"
)
ON_PICTURES = ["conv 3", "conv 1 1", "conv 4 2 2 same", "conv 2 3 1 3", "maxpool 2", "avgpool 3"]
ANYWHERE = ["relu", "hard-swish", "sigmoid", "residual(tanh, relu)", "dropout 0.5", "batchnorm"]


def trial_of(optimizer="adam", layers=EVERY_LAYER, **settings):
    extras = {"l1": 0.003, "l2": 0.01, "weight_decay": 0.1, "label_smoothing": 0.1, "beta2": 0.9999}
    config = RunConfig(layers=layers, optimizer=optimizer, batch_size=8, **extras | settings)
    return make_trial(config, (19, 14, 3), 4)


def worst(errors, *arrays):
    return max(error for (_, array), error in errors.items() if array in arrays or not arrays)


@pytest.fixture(scope="module")
def theirs():
    """What Keras finds for every layer, under each optimizer."""
    found = keras_findings([trial_of(name) for name in optimizers.OPTIMIZERS])
    return dict(zip(optimizers.OPTIMIZERS, found, strict=True))


def spoil(monkeypatch, kind, factor=1.01):
    """Makes the gradient that one kind of layer passes back slightly too large."""
    right = LAYERS[kind].forward

    def wrong(self, x, context):
        y, backward = right(self, x, context)
        return y, lambda dy: factor * backward(dy)

    monkeypatch.setattr(LAYERS[kind], "forward", wrong)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_passes_without_its_dataset(name):
    report = run_checks(preset(name, batch_size=16))
    assert 0 < report.worst(DIFFERENCES) < 1e-6 and 0 < report.worst(TRAINING) < 1e-6
    assert report.passed and report.worst(KERAS) is None


@given(
    st.lists(st.sampled_from(ON_PICTURES + ANYWHERE), max_size=4),
    st.lists(st.sampled_from(["dense 1", "dense 9", "flatten", *ANYWHERE]), max_size=3),
    st.integers(0, 1000),
)
def test_any_architecture_passes(above, below, seed):
    try:
        trial = trial_of(layers=",".join(above + below), seed=seed)
    except GlassnetError:
        assume(False)
    assert worst(against_differences(trial)) < 1e-6


@pytest.mark.parametrize(
    "settings",
    [
        {"layers": "dense 16, relu, dense 16, tanh", "initialisation": "zeros"},
        {"layers": "dense 16, sigmoid," * 20, "initialisation": "normal"},
        {"layers": "dense 16, batchnorm, relu," * 12},
    ],
)
def test_awkward_networks_pass_and_their_first_layer_is_really_checked(settings, monkeypatch):
    trial = trial_of(**settings)
    assert max(worst(against_differences(trial)), worst(against_training(trial))) < 1e-6
    spoil(monkeypatch, "dense", 1.0001)
    assert against_differences(trial)["2. dense 16", "dx"] > 1e-5


def test_a_kink_close_by_is_not_stepped_over(monkeypatch):
    sample = Sample(LAYERS["relu"](), {}, np.array([[3e-6, 1]]), np.ones((1, 2)))
    assert finite_difference_errors(sample)["dx"] < 1e-6
    monkeypatch.setattr(finite_differences, "NUDGES", finite_differences.NUDGES[:2])
    assert finite_difference_errors(sample)["dx"] > 1e-3


@pytest.mark.parametrize("optimizer", optimizers.OPTIMIZERS)
def test_keras_agrees_on_every_array(optimizer, theirs):
    trial = trial_of(optimizer)
    assert kinds_named(EVERY_LAYER) == set(LAYERS) - {"mobilenet"}
    errors = against(trial, *theirs[optimizer])
    arrays = [array for _, array in errors]
    assert arrays.count("y") == arrays.count("dx") == len(trial.network.layers)
    assert (arrays.count("dW"), arrays.count("dgamma"), arrays.count("step")) == (5, 2, 10)
    assert worst(errors) < 1e-6


@pytest.mark.parametrize("kind", sorted(kinds_named(EVERY_LAYER)))
def test_a_wrong_gradient_fails_every_check_at_its_own_layer(kind, theirs, monkeypatch):
    spoil(monkeypatch, kind)
    trial = trial_of()
    checks = [against_differences(trial), against(trial, *theirs["adam"])]
    for errors in checks + [against_training(trial)] * (LAYERS[kind] in TWINS):
        wrong = [layer for (layer, array), e in errors.items() if array == "dx" and e > 1e-3]
        assert wrong and all(kind in layer for layer in wrong)
    assert worst(checks[1], "y") < 1e-6


def test_a_bias_gradient_forgotten_in_a_fused_twin_is_named(monkeypatch):
    right = fusion.add_bias
    monkeypatch.setattr(fusion, "add_bias", lambda O, back, own: (right(O, back, own)[0], back))
    errors = against_training(trial_of(layers="conv 3, relu, maxpool"))
    assert errors["1. conv 3", "db"] == 1 and errors["1. conv 3", "dW"] < 1e-6


@pytest.mark.parametrize("slip", [{"beta1": 0.89}, {"l2": 0.005}, {"l1": 0}, {"weight_decay": 0}])
def test_a_wrong_update_fails_against_keras(slip, theirs):
    errors = against(trial_of("adamw", **slip), *theirs["adamw"])
    assert worst(errors, "step") > 1e-4 > worst(errors, "dW", "db")


def test_a_network_beyond_memory_is_refused():
    with pytest.raises(GlassnetError, match="too large to check"):
        run_checks(RunConfig(layers="dense 65536," * 40))


def test_the_command_reports_both_errors(glassnet):
    result = glassnet("check", "--preset", "lenet", "--keras", "--json")
    [line] = result.lines
    assert result.returncode == 0
    assert 0 < line["finite_difference_error"] < 1e-6
    assert 0 < line["keras_error"] < 1e-4
    assert 0 < line["training_path_error"] < 1e-6


def test_the_command_fails_with_one_line(monkeypatch, capsys):
    def run(*options):
        monkeypatch.setattr(sys, "argv", ["glassnet", "check", "--preset", "mlp", *options])
        with pytest.raises(SystemExit) as ended:
            main.main()
        return ended.value.code, *capsys.readouterr()

    monkeypatch.setitem(sys.modules, "tensorflow", None)
    code, table, _ = run()
    assert not code and "dense 256" in table and "checks out" in table
    code, _, message = run("--keras")
    assert code == 1 and "extra `tensorflow`" in message
    spoil(monkeypatch, "relu")
    code, _, message = run("--json")
    assert code == 1 and message.startswith("The maths FAILS") and message.count("\n") == 1
