import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.lessons import depth, descent, generalisation, neurons
from engine.lessons.convolution import KERNELS, PICTURES, sample_picture, slide, small_grid, stacked
from engine.lessons.source import excerpt
from engine.lessons.step import DATASETS, one_step, small_step
from engine.nn.blocks import chain
from engine.nn.dense import Dense
from engine.nn.pooling import AveragePool
from pages.components.learn.chapters.step_stages import STAGES


@pytest.mark.parametrize("dataset", [*DATASETS, None])
def test_the_step_follows_its_equations(dataset):
    step = one_step(dataset) if dataset else small_step()
    a = {name: array.astype(float) for name, array in step.arrays.items()}
    x, y, n = a["x"], a["y"], len(a["x"])

    def forward(W1, b1, W2, b2):
        A1 = 1 / (1 + np.exp(-(x @ W1 + b1)))
        A2 = np.exp(A1 @ W2 + b2)
        A2 /= A2.sum(axis=1, keepdims=True)
        return A1, A2, -(y * np.log(A2)).sum() / n

    names = ("W1", "b1", "W2", "b2")
    A1, A2, jce = forward(*(a[name] for name in names))
    d2 = (A2 - y) / n
    d1 = d2 @ a["W2"].T * A1 * (1 - A1)
    expected = {"A1": A1, "A2": A2, "δ2": d2, "δ1": d1, "dW2": A1.T @ d2, "dW1": x.T @ d1}
    for name, value in (expected | {"db2": d2.sum(0), "db1": d1.sum(0)}).items():
        np.testing.assert_allclose(a[name], value, atol=1e-5 * abs(value).max(), err_msg=name)
    assert (n, step.model.network.trainable) == ((100, 238_510) if dataset else (1, 12))
    assert step.jce == pytest.approx(jce, rel=1e-5) == step.surprises.mean()
    after = forward(*(a[name] - 0.1 * a[f"d{name}"] for name in names))[2]
    assert step.jce_after[0.1] == pytest.approx(after, rel=1e-5)
    assert after < jce and (jce < step.jce_after[1.0] or not dataset)


def test_source_lines_are_the_engines_own():
    for stage in STAGES:
        for function in stage.sources:
            heading, *lines = excerpt(function, stage.part).splitlines()
            assert heading.startswith("# engine/nn/") and len(lines) > 1
            assert all(line.strip() in inspect.getsource(function) for line in lines)
    assert "gradients" in excerpt(Dense.forward, "backward")
    assert "gradients" not in excerpt(Dense.forward, "forward")


@given(
    st.sampled_from(list(PICTURES)),
    st.sampled_from(list(KERNELS.values())),
    st.integers(1, 4),
    st.integers(0, 3),
)
def test_each_window_adds_up_to_the_engines_output(picture, kernel, stride, padding):
    sliding = slide(sample_picture(picture), np.array(kernel, float), stride, padding)
    size = (28 + 2 * padding - 3) // stride + 1
    sums = [[sliding.terms(i, j).sum() for j in range(size)] for i in range(size)]
    np.testing.assert_allclose(sliding.output, sums, atol=1e-12)


@given(st.integers(0, 10_000), st.integers(1, 2), st.integers(0, 1))
def test_both_gradients_are_convolutions(seed, stride, padding):
    grid = small_grid(seed, stride, padding)
    np.testing.assert_array_equal(grid.kernel_gradient.output, grid.dF)
    np.testing.assert_array_equal(grid.input_gradient.output, grid.dX)


def test_a_receptive_field_is_where_the_gradient_reaches():
    reading, lines = stacked(3)
    network = reading.model.network
    layers = [AveragePool() if a.kind == "maxpool" else a for a in network.layers[:-2]]
    contexts = network.contexts(np.ones(network.size))[:-2]
    y, backward = chain(layers, np.ones((1, 28, 28, 1)), contexts)
    dy = np.zeros_like(y)
    dy[0, 0, 0, 0] = 1
    assert np.count_nonzero(backward(dy)) == lines[-1].value ** 2


def test_only_a_bend_solves_xor():
    xor = neurons.scattered("xor")
    straight, bent = (
        neurons.right_answers(neurons.layer(xor, activation), xor, xor.train)
        for activation in ("", "relu")
    )
    assert straight < 75 and bent == 100


def test_the_first_neuron_starts_wrong_and_can_be_put_right():
    blobs = neurons.scattered("blobs")
    start = neurons.neuron(blobs)
    assert neurons.right_answers(start, blobs, blobs.train) < 60
    solved = neurons.with_weights(start, [0, 1, 0, 1, 0, 0])
    assert neurons.right_answers(solved, blobs, blobs.train) == 100
    for bad in (None, "1", [1], [0, 1, 0, 1, 0, "x"], [float("nan")] * 6, [1e99] * 6):
        assert neurons.with_weights(start, bad) is start


def test_the_rates_run_from_too_short_to_too_long():
    verdicts = [descent.descend(rate).verdict.partition(":")[0] for rate in descent.RATES]
    assert list(dict.fromkeys(verdicts)) == ["Too short", "About right", "Too long"]


def test_each_remedy_helps_and_too_much_of_it_does_not():
    def accuracies(**settings):
        return [a.value for a in generalisation.worked_accuracy(generalisation.fitted(**settings))]

    training, validation = accuracies()
    assert training == 1 and validation < accuracies(steps=10)[1]
    for remedy in ({"l2": 0.01}, {"dropout": 0.5}, {"shake": 0.5}):
        assert accuracies(**remedy)[1] > validation + 0.03
    assert accuracies(l2=1)[1] < 0.6 and accuracies(shake=3)[1] < accuracies(shake=0.5)[1]


def test_gradients_vanish_only_through_plain_sigmoids():
    sigmoid, relu, shortcuts = (depth.journey(block, 12).sizes[-1] for block in depth.BLOCKS)
    assert sigmoid < 1e-5 and min(relu, shortcuts) > 0.3
