"""Every definition against finite differences, number by number, and against worked cases."""

from itertools import product as every

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from engine.nn.convolution import Conv
from engine.nn.layer import Context
from engine.nn.notation import LAYERS, parse_layers

KINDS = [kind for kind in LAYERS if kind != "mobilenet"]  # which is short for others
VARIANTS = [
    *("conv 2 kernel=2 stride=2 padding=same", "conv 2 4 3 2", "maxpool 3", "avgpool 3"),
    *("depthwise 2 2 same", "residual(batchnorm, tanh, residual(dropout))", "frozen(batchnorm)"),
]


def run(layer, x, parameters, training=True):
    """The dropout mask is the same every time."""
    context = Context(
        {n: a.copy() for n, a in parameters.items()}, training, np.random.default_rng(0)
    )
    y, backward = layer.forward(x, context)
    return y, lambda dy: (backward(dy), context.gradients)


def random_parameters(layer, shape, rng):
    return {name: rng.uniform(0.5, 1.5, p.shape) for name, p in layer.parameters(shape).items()}


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("text", [*KINDS, *VARIANTS])
def test_gradients_match_finite_differences(text, training):
    (layer,) = parse_layers(text)
    rng = np.random.default_rng(1)
    for shape in [(5,)] * (not layer.needs_picture) + [(7, 5, 2)] * (not layer.needs_row):
        x, parameters = rng.normal(size=(3, *shape)), random_parameters(layer, shape, rng)
        y, backward = run(layer, x, parameters, training)
        assert y.shape[1:] == layer.output_shape(shape)
        upstream = rng.normal(size=y.shape)
        dx, gradients = backward(upstream)
        learned = [n for n, p in layer.parameters(shape).items() if p.learned]
        for array, gradient in [(x, dx), *((parameters[n], gradients[n]) for n in learned)]:
            for place in list(np.ndindex(array.shape))[:: 1 + array.size // 150]:
                sides, value = [], array[place]
                for array[place] in (value + 1e-6, value - 1e-6):
                    sides.append((run(layer, x, parameters, training)[0] * upstream).sum())
                array[place] = value
                assert gradient[place] == pytest.approx((sides[0] - sides[1]) / 2e-6, abs=1e-6)


@given(
    st.tuples(st.integers(1, 9), st.integers(1, 9), st.integers(1, 3)),
    st.builds(Conv, *(st.integers(1, 4),) * 3, st.sampled_from([0, 1, 2, 5, "same"])),
    st.integers(1, 3),
)
def test_convolution_matches_plain_loops(shape, conv, n):
    assume(conv.output_size(min(shape[:2])) > 0)
    rng = np.random.default_rng(2)
    X, parameters = rng.normal(size=(n, *shape)), random_parameters(conv, shape, rng)
    O, backward = run(conv, X, parameters)
    dO = rng.normal(size=O.shape)
    dX, gradients = backward(dO)

    k, s, F = conv.kernel, conv.stride, parameters["W"]
    (top, bottom), (left, right) = conv.margins(shape[0]), conv.margins(shape[1])
    padded = np.pad(X, [(0, 0), (top, bottom), (left, right), (0, 0)])
    d_padded, dF = np.zeros_like(padded), np.zeros_like(F)
    for image, row, column, kernel in every(*map(range, O.shape)):
        window = np.s_[image, row * s : row * s + k, column * s : column * s + k]
        total = (padded[window] * F[..., kernel]).sum() + parameters["b"][kernel]
        assert O[image, row, column, kernel] == pytest.approx(total)
        dF[..., kernel] += padded[window] * dO[image, row, column, kernel]
        d_padded[window] += F[..., kernel] * dO[image, row, column, kernel]
    assert_allclose(gradients["W"], dF, atol=1e-10)
    assert_allclose(dX, d_padded[:, top : top + shape[0], left : left + shape[1]], atol=1e-10)


def test_the_two_convolution_identities():
    def slide(X, F):
        rows, columns = (a - b + 1 for a, b in zip(X.shape, F.shape, strict=True))
        return [[(X[i : i + 2, j : j + 2] * F).sum() for j in range(columns)] for i in range(rows)]

    rng = np.random.default_rng(3)
    X, F, dO = rng.normal(size=(3, 3)), rng.normal(size=(2, 2)), rng.normal(size=(2, 2))
    O, backward = run(Conv(1, 2), X[None, ..., None], {"W": F[..., None, None], "b": np.zeros(1)})
    dX, gradients = backward(dO[None, ..., None])
    assert_allclose(O.squeeze(), slide(X, F))
    assert_allclose(gradients["W"].squeeze(), slide(X, dO))
    assert_allclose(dX.squeeze(), slide(np.pad(dO, 1), np.rot90(F, 2)))


@pytest.mark.parametrize(
    ("size", "k", "s", "p", "out"), [(28, 5, 1, 0, 24), (8, 3, 2, 0, 3), (7, 3, 2, 1, 4)]
)
def test_output_size_takes_the_floor(size, k, s, p, out):
    assert Conv(1, k, s, p).output_size(size) == out


@pytest.mark.parametrize(("kind", "merge"), [("maxpool", np.max), ("avgpool", np.mean)])
def test_pooling_merges_tiles_and_drops_leftovers(kind, merge):
    x = np.random.default_rng(4).normal(size=(2, 7, 5, 3))
    tiles = x[:, :6, :4].reshape(2, 3, 2, 2, 2, 3)
    assert_allclose(run(LAYERS[kind](2), x, {})[0], merge(tiles, axis=(2, 4)))


def test_a_tie_sends_the_gradient_to_the_first_only():
    _, backward = run(LAYERS["maxpool"](2), np.ones((1, 2, 2, 1)), {})
    assert backward(np.ones((1, 1, 1, 1)))[0].ravel().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("text", [*KINDS, *VARIANTS])
def test_float32_stays_float32(text):
    (layer,) = parse_layers(text)
    shape, rng = (5,) if layer.needs_row else (7, 5, 2), np.random.default_rng(0)
    parameters = {n: a.astype("f4") for n, a in random_parameters(layer, shape, rng).items()}
    y, backward = run(layer, np.ones((3, *shape), "f4"), parameters)
    dx, gradients = backward(y)
    assert {array.dtype.name for array in (y, dx, *gradients.values())} == {"float32"}


def test_dropout_keeps_the_mean_and_rests_in_prediction():
    x, dropout = np.ones((200, 200)), LAYERS["dropout"](0.3)
    y = run(dropout, x, {})[0]
    assert (y == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert y.mean() == pytest.approx(1, abs=0.02)
    assert (run(dropout, x, {}, training=False)[0] == 1).all()
