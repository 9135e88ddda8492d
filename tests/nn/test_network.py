import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from engine.fast.layers.layout import Scaling, to_engine
from engine.nn.calibration import fit_temperature
from engine.nn.loss import NO_CLASS, jce, score, softmax, targets
from engine.nn.network import LayerError, Network
from engine.nn.notation import format_layers, parse_layers
from engine.nn.optimizers import OPTIMIZERS
from engine.nn.schedules import SCHEDULES
from engine.nn.training import UpdateRule, backpropagate

PIECES = [
    *("conv 3", "conv 2 kernel=2 stride=2 padding=same", "conv 2 kernel=5 padding=1", "maxpool 2"),
    *("avgpool 2", "maxpool 3", "relu", "leaky-relu 0.2", "tanh", "sigmoid", "batchnorm"),
    *("dropout 0.5", "flatten", "dense 6"),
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

    gradient = np.empty(network.trainable)
    forward = network.bind(network.contexts(weights, gradient))
    Z = backpropagate(forward, to_engine(x.reshape(n, 28, 28, 1)), y, n)
    assert jce(Z, y) == pytest.approx(-(y * np.log(A2)).sum() / n)
    UpdateRule(OPTIMIZERS["sgd"](), network.weight_count).apply(weights, gradient, None, alpha, 1)
    _, hidden, _, output = network.unpack(weights)
    assert_allclose(hidden["W"], W1 - alpha * x.T @ delta1, atol=1e-12)
    assert_allclose(hidden["b"], b1 - alpha * delta1.sum(axis=0), atol=1e-12)
    assert_allclose(output["W"], W2 - alpha * A1.T @ delta2, atol=1e-12)
    assert_allclose(output["b"], b2 - alpha * delta2.sum(axis=0), atol=1e-12)


@given(architectures, st.tuples(st.integers(1, 14), st.integers(1, 14), st.sampled_from([1, 3])))
def test_any_architecture_is_explained_or_matches_its_layers_run_one_by_one(text, shape):
    hidden = parse_layers(text)
    assert parse_layers(format_layers(hidden)) == hidden
    try:
        network = Network(hidden, shape, 3)
    except LayerError as error:
        Network(hidden[: error.index], shape, 3)
        assert f"Layer {error.index + 1} " in str(error)
        return
    rng = np.random.default_rng(0)
    weights = rng.uniform(-1, 1, network.size)
    weights[network.trainable :] += 1
    x, dZ = to_engine(rng.normal(size=(4, *shape))), rng.normal(size=(4, 3))
    fast, slow = np.zeros((2, network.trainable))
    Z, backward = network.bind(network.contexts(weights, fast), input_gradient=True)(x)
    dx, tape = backward(dZ), []
    for layer, context in zip(network.layers, network.contexts(weights, slow), strict=True):
        x, layer_backward = layer.forward(x, context)
        tape.append(layer_backward)
    for layer_backward in reversed(tape):
        dZ = layer_backward(dZ)
    for ours, plain in ((Z, x), (fast, slow), (dx, dZ)):
        assert_allclose(ours, plain, atol=1e-9)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("dense 0", "units must be a whole number"),
        ("relu, conv 3 size=2", r"layer 2 .* conv takes filters, kernel"),
        ("lstm", "the kinds of layer are"),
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


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_optimizers_follow_their_formulas(name):
    rng = np.random.default_rng(0)
    rule = UpdateRule(OPTIMIZERS[name](0.8, 0.9), weight_count=4, l2=0.01, weight_decay=0.1)
    theta = rng.normal(size=6)
    plain, m, v, alpha = theta.copy(), 0, 0, 0.05
    moments, is_weight = np.zeros((rule.optimizer.moment_count, 6)), np.arange(6) < 4
    for t in range(1, 70):
        raw = rng.normal(size=6)
        g = raw + 0.02 * plain * is_weight
        m = 0.8 * m + (alpha if name == "momentum" else 0.2) * g
        v = 0.9 * v + 0.1 * g**2
        adam = alpha * np.sqrt(1 - 0.9**t) / (1 - 0.8**t) * m / (np.sqrt(v) + 1e-7)
        plain -= {
            "sgd": alpha * g,
            "momentum": m,
            "rmsprop": alpha * g / np.sqrt(v + 1e-7),
            "adam": adam,
            "adamw": adam + alpha * 0.1 * plain * is_weight,
        }[name]
        for part in (slice(0, 3), slice(3, 6)):
            rule.apply(theta[part], raw[part], moments[:, part], alpha, t, part.start)
        assert_allclose(theta, plain)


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
    assert x[0, :, 0, 0].tolist() == [40, 15, 5]


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(20_000, 5)) * 2
    labels = (Z + rng.gumbel(size=Z.shape)).argmax(axis=1)
    assert fit_temperature(Z * 2.5, labels) == pytest.approx(2.5, rel=0.03)
