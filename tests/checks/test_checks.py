import sys

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from engine.checks import gradients
from engine.checks.gradients import finite_difference_errors, make_trial
from engine.checks.keras import keras_findings, twin_errors
from engine.checks.report import run_checks
from engine.cli import main
from engine.errors import GlassnetError
from engine.fast.layers import fusion
from engine.nn import optimizers
from engine.nn.notation import LAYERS
from engine.training.config import RunConfig
from engine.training.presets import PRESETS, preset

EVERY_LAYER = (
    "conv 4 kernel=4 stride=2 padding=same, batchnorm, relu, maxpool 2, dropout 0.3, "
    "conv 3 padding=2, leaky-relu 0.2, maxpool 2, conv 4 kernel=1, tanh, avgpool 2, flatten, "
    "dense 6, batchnorm, sigmoid, dropout 0.2"
)
ON_PICTURES = ["conv 3", "conv 1 1", "conv 4 2 2 same", "conv 2 3 1 3", "maxpool 2", "avgpool 3"]
ANYWHERE = ["relu", "leaky-relu", "sigmoid", "tanh", "dropout 0.5", "batchnorm"]


def trial_of(optimizer="adam", layers=EVERY_LAYER, **settings):
    extras = {"l2": 0.01, "weight_decay": 0.1, "label_smoothing": 0.1, "beta2": 0.9999}
    config = RunConfig(layers=layers, optimizer=optimizer, **extras | settings)
    return make_trial(config, (19, 14, 3), 4)


def worst(errors):
    return max(errors.values())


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
    report = run_checks(preset(name))
    assert 0 < report.finite_difference_error < 1e-6
    assert report.passed and report.keras_error is None


@given(
    st.lists(st.sampled_from(ON_PICTURES + ANYWHERE), max_size=6),
    st.lists(st.sampled_from(["dense 1", "dense 9", "flatten", *ANYWHERE]), max_size=4),
    st.integers(0, 1000),
)
def test_any_architecture_passes(above, below, seed):
    try:
        trial = trial_of(layers=",".join(above + below), seed=seed)
    except GlassnetError:
        assume(False)
    assert worst(finite_difference_errors(trial)) < 1e-6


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
    assert worst(finite_difference_errors(trial)) < 1e-6
    spoil(monkeypatch, trial.network.layers[2].kind, 1.0001)
    assert finite_difference_errors(trial)["2. dense 16"] > 1e-5


def test_a_kink_close_by_is_not_stepped_over(monkeypatch):
    trial = trial_of(layers="dense 3, relu")
    trial.parameters[1]["b"] += 1e-6 - trial.through(1, trial.through(0, trial.x))[0]
    monkeypatch.setattr(gradients, "MOST_BEND", np.inf)
    assert worst(finite_difference_errors(trial)) < 1e-6
    monkeypatch.setattr(gradients, "NUDGES", gradients.NUDGES[:1])
    assert worst(finite_difference_errors(trial)) > 1e-3


@pytest.mark.parametrize("optimizer", optimizers.OPTIMIZERS)
def test_the_twin_agrees_on_every_layer(optimizer, theirs):
    trial = trial_of(optimizer)
    assert {layer.kind for layer in trial.network.layers} == set(LAYERS)
    errors = twin_errors(trial, theirs[optimizer])
    assert len(errors["outputs"]) == len(trial.network.layers)
    assert len(errors["gradients"]) == len(errors["steps"]) == 7
    assert max(map(worst, errors.values())) < 1e-6


@pytest.mark.parametrize("kind", LAYERS)
def test_a_wrong_gradient_fails_both_checks(kind, theirs, monkeypatch):
    spoil(monkeypatch, kind)
    assert worst(finite_difference_errors(trial_of())) > 1e-3
    errors = twin_errors(trial_of(), theirs["adam"])
    assert worst(errors["gradients"]) > 1e-3
    assert worst(errors["outputs"]) < 1e-6


def test_a_bias_gradient_forgotten_on_the_fast_path_fails_both_checks(theirs, monkeypatch):
    right = fusion.add_bias
    monkeypatch.setattr(fusion, "add_bias", lambda O, back, own: (right(O, back, own)[0], back))
    assert finite_difference_errors(trial_of())["6. conv 3 padding=2"] == 1
    assert twin_errors(trial_of(), theirs["adam"])["gradients"]["6. conv 3 padding=2"] == 1


@pytest.mark.parametrize("slip", [{"beta1": 0.89}, {"l2": 0.005}, {"weight_decay": 0}])
def test_a_wrong_update_fails_the_twin(slip, theirs):
    errors = twin_errors(trial_of("adamw", **slip), theirs["adamw"])
    assert worst(errors["steps"]) > 1e-4 > worst(errors["gradients"])


def test_a_network_beyond_memory_is_refused():
    with pytest.raises(GlassnetError, match="too large to check"):
        run_checks(RunConfig(layers="dense 65536," * 40))


def test_the_command_reports_both_errors(glassnet):
    result = glassnet("check", "--preset", "lenet", "--keras", "--json")
    [line] = result.lines
    assert result.returncode == 0
    assert 0 < line["finite_difference_error"] < 1e-6
    assert 0 < line["keras_error"] < 1e-4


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
