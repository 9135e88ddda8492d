"""Every twin is held to its definition: alone, and fused, recorded and cut up as in training."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from engine.checks.report import against_training
from engine.checks.samples import Sample, make_trial, relative_errors
from engine.checks.twins import by_twin
from engine.errors import GlassnetError
from engine.fast.layers import convolution
from engine.fast.layers.network import FUSED, TWINS
from engine.fast.parallel import plan
from engine.nn.convolution import Conv
from engine.nn.notation import LAYERS, parse_layers
from engine.nn.optimizers import OPTIMIZERS
from engine.training.config import RunConfig

small, padding = st.integers(1, 4), st.sampled_from([0, 1, 2, 5, "same"])
pieces = st.one_of(
    st.sampled_from([kind for kind in LAYERS if kind not in ("dense", "mobilenet")]),
    st.sampled_from([", ".join(layer.kind for layer in group) for group in FUSED]),
    st.sampled_from(["maxpool 3", "avgpool 3", "relu, maxpool", "dense 7"]),
    st.builds("conv {} {} {} {}".format, small, small, small, padding),
    st.builds("conv {} {} 1 {}".format, small, st.sampled_from([3, 5]), padding),
    st.sampled_from(["conv 3 1", "conv 2 1 padding=same, hard-swish", "squeeze-excite 2"]),
    st.builds("depthwise {} {} {}".format, small, small, padding),
    st.sampled_from(["conv 3, residual(conv 3 padding=same, batchnorm, relu)"]),
    st.sampled_from(
        [
            "frozen(conv 2, batchnorm, dropout)",
            "conv 2, frozen(conv 2 1, batchnorm, maxpool)",
            "residual(dropout, tanh)",
        ]
    ),
)
sides = st.integers(1, 13)


@settings(max_examples=150)
@given(
    st.lists(pieces, max_size=5).map(", ".join),
    st.tuples(sides, sides, st.sampled_from([1, 3])) | st.tuples(sides),
    st.sampled_from([2, 5, 37]),
    st.sampled_from(list(OPTIMIZERS)),
    st.booleans(),
)
@example(
    "conv 4, batchnorm, relu, maxpool, conv 3, batchnorm, dropout", (13, 11, 3), 37, "adam", True
)
@example("conv 2 1, depthwise 5 2 2, depthwise 3 1 1, squeeze-excite", (37, 6, 3), 5, "sgd", False)
@example("conv 3, relu, maxpool, dropout, dense 7, sigmoid", (9, 12, 1), 37, "adamw", True)
def test_every_twin_gives_what_its_definition_does(layers, shape, n, optimizer, as_if_large):
    config = RunConfig(
        layers=layers, batch_size=n, optimizer=optimizer, l1=0.01, l2=0.01, weight_decay=0.1
    )
    try:
        trial = make_trial(config, shape, 3)
    except GlassnetError:
        assume(False)
    if "depthwise" in layers and "batchnorm" in layers:
        # Kernels that see only padding have gradients of 0, against which no error is small.
        assume(np.ptp(trial.network.trace(trial.weights, trial.x)[-1], axis=0).any())
    large = {"CALL_COST": 0, "SLICES": {}} if as_if_large else {"MOST_LANES": 2}
    with (
        patch.multiple(plan, **large),
        patch.object(convolution, "tiles_pay", return_value=as_if_large),
    ):
        errors = against_training(trial)
    assert max(errors.values()) < 1e-6, errors
    twinned = {name.split()[1].partition("(")[0] for name, array in errors if array == "dx"}
    assert twinned >= {x.kind for x in parse_layers(layers) if type(x) in TWINS and not x.inner}


@pytest.mark.parametrize(("training", "limit"), [(True, 1e-4), (False, 1e-5)])
@pytest.mark.parametrize("conv", [Conv(32, padding="same"), Conv(32, 5)])
def test_winograds_tiles_lose_few_digits_in_float32(conv, training, limit):
    exact = replace(Sample.of(conv, (14, 14, 32), np.random.default_rng(0)), training=training)
    own = {name: array.astype("f4") for name, array in exact.parameters.items()}
    single = replace(exact, parameters=own, x=exact.x.astype("f4"), dy=exact.dy.astype("f4"))
    with patch.object(convolution.Windows, "cut", side_effect=AssertionError("not in tiles")):
        assert max(relative_errors(by_twin(single), exact.by_definition()).values()) < limit
