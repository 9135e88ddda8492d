"""Every layer against finite differences, and the fast ones against their slow, obvious twins."""

from itertools import product as every
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from engine.fast.layers import matmul
from engine.fast.layers.layout import from_engine, to_engine
from engine.nn import convolution
from engine.nn.convolution import Conv
from engine.nn.layer import Context, Mode
from engine.nn.notation import LAYERS, parse_layers

VARIANTS = ["conv 2 kernel=2 stride=2 padding=same", "conv 2 4 3 2", "maxpool 3", "avgpool 3"]


def run(layer, x, parameters, training=True):
    """Takes and gives (n, height, width, channels). The dropout mask is the same every time."""
    gradients = {name: np.zeros_like(value) for name, value in parameters.items()}
    context = Context(parameters, gradients, Mode(training, np.random.default_rng(0)))
    y, backward = layer.forward(to_engine(x), context)
    return from_engine(y), lambda dy: (from_engine(backward(to_engine(dy).copy())), gradients)


def random_parameters(layer, shape, rng):
    return {name: rng.uniform(0.5, 1.5, p.shape) for name, p in layer.parameters(shape).items()}


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("text", [*LAYERS, *VARIANTS])
def test_gradients_match_finite_differences(text, training):
    (layer,) = parse_layers(text)
    rng = np.random.default_rng(1)
    flat, picture = (5,), (7, 5, 2)
    only = {"dense": [flat], "conv": [picture], "maxpool": [picture], "avgpool": [picture]}
    for shape in only.get(layer.kind, [flat, picture]):
        x, parameters = rng.normal(size=(3, *shape)), random_parameters(layer, shape, rng)
        y, backward = run(layer, x, parameters, training)
        assert y.shape[1:] == layer.output_shape(shape)
        upstream = rng.normal(size=y.shape)
        dx, gradients = backward(upstream)
        learned = [n for n, p in layer.parameters(shape).items() if p.role != "statistic"]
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


@given(
    st.tuples(st.integers(1, 9), st.integers(1, 9), st.integers(1, 3)),
    st.builds(Conv, st.integers(1, 4), padding=st.sampled_from([0, 1, 2, 5, "same"])),
)
def test_winograds_tiles_give_the_plain_convolution(shape, conv):
    assume(conv.output_size(min(shape[:2])) > 0)
    rng = np.random.default_rng(2)
    X, parameters = rng.normal(size=(3, *shape)), random_parameters(conv, shape, rng)
    dO, results = rng.normal(size=(3, *conv.output_shape(shape))), []
    for tiled in (False, True):
        with patch.object(convolution, "tiles_pay", return_value=tiled):
            O, backward = run(conv, X, parameters)
        dX, gradients = backward(dO)
        results.append([O, dX, gradients["W"]])
    for plain, in_tiles in zip(*results, strict=True):
        assert_allclose(in_tiles, plain, atol=1e-10)


def test_winograds_tiles_keep_a_blank_background_at_exactly_zero():
    """Rounding noise there would open ReLUs that the plain convolution leaves shut."""
    rng, conv = np.random.default_rng(0), Conv(32)
    X = np.zeros((8, 9, 9, 32), np.float32)
    X[:, 3, 4] = rng.normal(size=(8, 32))
    assert convolution.tiles_pay(32, 32, 8)
    F = rng.normal(size=(3, 3, 32, 32)).astype(np.float32)
    O, _ = run(conv, X, {"W": F, "b": np.zeros(32, np.float32)})
    assert np.argwhere(O.any(axis=(0, 3))).tolist() == [
        [r, c] for r in (1, 2, 3) for c in (2, 3, 4)
    ]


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


def test_dropout_keeps_the_mean_and_rests_in_prediction():
    x, dropout = np.ones((200, 200)), LAYERS["dropout"](0.3)
    y = run(dropout, x, {})[0]
    assert (y == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert y.mean() == pytest.approx(1, abs=0.02)
    assert (run(dropout, x, {}, training=False)[0] == 1).all()


@given(
    st.sampled_from([1, 16, 66, 130, 250, 784]),
    st.sampled_from([9, 64, 288, 784]),
    st.sampled_from([10, 80, 160, 256, 300, 1040]),
    st.sampled_from(["plain", "transposed", "stack"]),
)
def test_tiled_products_equal_whole_ones(m, k, n, form):
    rng = np.random.default_rng(5)
    A, B = rng.normal(size=(m, k)), rng.normal(size=(2, k, n))
    B = {"plain": B[0], "transposed": np.asfortranarray(B[0]), "stack": B}[form]
    with tiles_on_any_machine():
        assert_allclose(matmul.product(A, B), A @ B, atol=1e-10)


def test_tiled_sums_of_products_equal_whole_ones():
    rng = np.random.default_rng(6)
    A, B = rng.normal(size=(3, 144, 20)), rng.normal(size=(3, 16, 20))
    with tiles_on_any_machine():
        assert matmul._short_tile(144, 20, 16) == 72
        assert_allclose(matmul.summed_products(A, B), np.einsum("imk,ink->mn", A, B), atol=1e-10)


def tiles_on_any_machine():
    uncached = {name: getattr(matmul, name).__wrapped__ for name in ("_tile", "_short_tile")}
    return patch.multiple(matmul, _small_is_fast=lambda: True, **uncached)
