import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from engine.nn.calibration import fit_temperature
from engine.nn.loss import NO_CLASS, jce, score, softmax, targets
from engine.nn.network import LayerError, Network
from engine.nn.notation import format_layers, parse_layers
from engine.nn.optimizers import OPTIMIZERS
from engine.nn.scaling import Scaling
from engine.nn.schedules import SCHEDULES
from engine.nn.training import UpdateRule, train

PIECES = [
    *("conv 3", "conv 2 kernel=2 stride=2 padding=same", "conv 2 kernel=5 padding=1", "maxpool 2"),
    *("avgpool 2", "maxpool 3", "relu", "leaky-relu 0.2", "tanh", "sigmoid", "batchnorm"),
    *("dropout 0.5", "flatten", "dense 6", "depthwise 2", "global-avgpool", "squeeze-excite 2"),
    *("residual(conv 3 padding=same, frozen(relu, batchnorm))", "frozen(flatten, dense 3)"),
]
architectures = st.lists(st.sampled_from(PIECES), max_size=7).map(", ".join)


def test_the_textbook_equations_give_the_engines_step():
    rng = np.random.default_rng(0)
    network = Network(parse_layers("dense 300, sigmoid"), (28, 28, 1), 10)
    weights = network.initial_weights("normal", rng).astype(float)
    _, hidden, _, output = network.unpack(weights.copy())
    W1, b1, W2, b2 = hidden["W"], hidden["b"], output["W"], output["b"]
    n, alpha = 20, 0.5
    x, y = rng.normal(size=(n, 784)), np.eye(10)[rng.integers(10, size=n)]

    A1 = 1 / (1 + np.exp(-(x @ W1 + b1)))
    Z2 = A1 @ W2 + b2
    A2 = np.exp(Z2) / np.exp(Z2).sum(axis=1, keepdims=True)
    delta2 = (A2 - y) / n
    delta1 = delta2 @ W2.T * A1 * (1 - A1)

    rule = UpdateRule(OPTIMIZERS["sgd"](), network.weight_count)
    [(Z, _)] = train(network, weights, [(x.reshape(n, 28, 28, 1), y, alpha)], rule, None, rng)
    assert jce(Z, y) == pytest.approx(-(y * np.log(A2)).sum() / n)
    _, hidden, _, output = network.unpack(weights)
    assert_allclose(hidden["W"], W1 - alpha * x.T @ delta1, atol=1e-12)
    assert_allclose(hidden["b"], b1 - alpha * delta1.sum(axis=0), atol=1e-12)
    assert_allclose(output["W"], W2 - alpha * A1.T @ delta2, atol=1e-12)
    assert_allclose(output["b"], b2 - alpha * delta2.sum(axis=0), atol=1e-12)


@given(architectures, st.tuples(st.integers(1, 14), st.integers(1, 14), st.sampled_from([1, 3])))
def test_any_architecture_is_explained_or_gives_its_shapes(text, shape):
    hidden = parse_layers(text)
    assert parse_layers(format_layers(hidden)) == hidden
    try:
        network = Network(hidden, shape, 3)
    except LayerError as error:
        Network(hidden[: error.index], shape, 3)
        assert f"Layer {error.index + 1} " in str(error)
        return
    weights = network.initial_weights("he", np.random.default_rng(0))
    outputs = network.trace(weights, np.ones((2, *shape)))
    assert [y.shape[1:] for y in outputs] == network.shapes[1:]


def test_frozen_layers_lie_last_and_learn_nothing():
    rng = np.random.default_rng(0)
    network = Network(parse_layers("dense 4, frozen(dense 3, batchnorm, dropout 0.9)"), (5,), 2)
    assert (network.trainable, network.unfrozen, network.size) == (32, 32, 32 + 15 + 12)
    weights = network.initial_weights("he", rng)
    before, rule = weights.copy(), UpdateRule(OPTIMIZERS["sgd"](), network.weight_count, l2=0.1)
    x, y = rng.normal(size=(6, 5)), np.eye(2)[[0, 1] * 3]
    [(Z, _)] = train(network, weights, [(x, y, 0.1)], rule, None, rng)
    assert_allclose(Z, network.trace(before, x)[-1])
    assert (weights[:32] != before[:32]).all() and (weights[32:] == before[32:]).all()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("dense 0", "units must be a whole number"),
        ("relu, conv 3 size=2", r"layer 2 .* conv takes filters, kernel"),
        ("lstm", 'no layer "lstm"; the kinds are'),
        ("residual(relu, dense 4", "brackets do not match"),
        ("relu(dense 4)", "takes no brackets"),
        ("relu, residual(relu, dense 0)", r"layer 2 .*: layer 2 \(dense 0\): units"),
        ("dropout nan", "rate must be from"),
        ("conv 2 padding=wide", "padding must be"),
    ],
)
def test_bad_layers_are_named(text, reason):
    with pytest.raises(ValueError, match=reason):
        parse_layers(text)


def test_huge_logits_beside_small_ones_stay_finite():
    Z = np.array([[1000, 990, -1000], [0.1, 0, 0]], np.float32)
    assert_allclose(softmax(Z).sum(axis=1), 1, rtol=1e-6)
    assert softmax(Z)[1] == pytest.approx([0.3559, 0.3220, 0.3220], abs=1e-4)
    assert score(Z, np.array([2, 0])) == pytest.approx(((2000 + 1.0331) / 2, 0.5))


def test_targets_are_smoothed_and_classless_pictures_are_not_scored():
    labels = np.array([1, NO_CLASS])
    assert_allclose(targets(labels, 4, 0.2), [[0.05, 0.85, 0.05, 0.05], [0.25] * 4], rtol=1e-6)
    assert score(np.array([[0.0, 9, 0, 0], [9, 0, 0, 0]]), labels)[1] == 1


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("sgd", [0.2, -0.1]),
        ("momentum", [0.2, 0.06]),
        ("rmsprop", [0.316228, -0.147442]),
        ("adam", [0.1, 0.0214234]),
    ],
)
def test_two_steps_worked_by_hand(name, steps):
    optimizer = OPTIMIZERS[name](0.8, 0.9)
    moments = np.zeros((optimizer.moment_count, 1))
    taken = [optimizer.step(np.array([g]), moments, 0.1, t) for t, g in ((1, 2.0), (2, -1.0))]
    assert_allclose(np.ravel(taken), steps, rtol=1e-4)


def test_regularisation_leaves_biases_alone():
    theta = np.array([2.0, 2.0])
    UpdateRule(OPTIMIZERS["sgd"](), 1, l2=0.5, weight_decay=1).apply(
        theta, np.zeros(2), None, 0.1, 1
    )
    assert_allclose(theta, [1.6, 2])


def test_schedules():
    t = np.array([0, 0.25, 0.7, 1])
    assert_allclose(SCHEDULES["constant"](t), 1)
    assert_allclose(SCHEDULES["step"](t), [1, 1, 0.2, 0.04])
    assert_allclose(SCHEDULES["cosine"](t), [1, 0.8536, 0.2061, 0], atol=1e-4)
    assert_allclose(SCHEDULES["one-cycle"](t), [0.04, 1, 0.4, 0])


@pytest.mark.parametrize(
    ("scheme", "spread"), [("normal", 1), ("he", 0.1), ("glorot", 0.05), ("zeros", 0)]
)
def test_initial_spread(scheme, spread):
    network = Network([], (200,), 600)
    (layer,) = network.unpack(network.initial_weights(scheme, np.random.default_rng(0)))
    assert layer["W"].std() == pytest.approx(spread, rel=0.02)
    assert not layer["b"].any()


def test_scaling_is_by_channel():
    x = Scaling((10, 20, 30), (1, 2, 4))(np.full((1, 2, 2, 3), 50, np.uint8))
    assert x[0, 0, 0].tolist() == [40, 15, 5]


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(20_000, 5)) * 2
    labels = (Z + rng.gumbel(size=Z.shape)).argmax(axis=1)
    assert fit_temperature(Z * 2.5, labels) == pytest.approx(2.5, rel=0.03)
