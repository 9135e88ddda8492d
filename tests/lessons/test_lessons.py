import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.lessons.convolution import KERNELS, PICTURES, sample_picture, slide, small_grid
from engine.lessons.source import excerpt
from engine.lessons.step import DATASETS, one_step
from engine.nn.dense import Dense
from pages.components.learn.step_stages import STAGES


@pytest.mark.parametrize("dataset", DATASETS)
def test_the_step_follows_its_equations(dataset):
    step = one_step(dataset)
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
    assert (x.shape, step.network.trainable) == ((100, 784), 238_510)
    assert step.jce == pytest.approx(jce, rel=1e-5) == step.surprises.mean()
    after = forward(*(a[name] - 0.1 * a[f"d{name}"] for name in names))[2]
    assert step.jce_after[0.1] == pytest.approx(after, rel=1e-5)
    assert after < jce < step.jce_after[1.0]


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


@given(st.integers(0, 10_000))
def test_both_gradients_are_convolutions(seed):
    grid = small_grid(seed)
    np.testing.assert_array_equal(grid.kernel_gradient.output, grid.dF)
    np.testing.assert_array_equal(grid.input_gradient.output, grid.dX)
