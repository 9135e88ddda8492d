"""Every sum in the course, typed into a calculator as it is shown, gives the answer shown."""

import math
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.lessons import convolution, depth, descent, generalisation, neurons
from engine.lessons.borrowing import MOST_BLOCKS, borrowed
from engine.lessons.scores import worked_scores
from engine.lessons.step import DATASETS, RATES, one_step, small_step
from engine.lessons.worked import Worked, number
from pages.components.learn.chapters.step_stages import STAGES

KEYS = str.maketrans({"×": "*", "−": "-", "^": "**", "²": "**2", "√": "sqrt"})
FUNCTIONS = {"e": math.e, "ln": math.log, "sqrt": math.sqrt, "floor": math.floor}


def calculate(text):
    return eval(re.sub(r",(?=\d)", "", text).translate(KEYS), FUNCTIONS)


def check(lines):
    """To three digits, or to the last decimals where large numbers cancel."""
    for line in lines:
        shown = calculate(number(line.value))
        assert calculate(line.arithmetic) == pytest.approx(shown, rel=1e-3, abs=2e-4), line
        if 0 < abs(shown) < 0.01 and not re.search(" [+−] ", line.arithmetic):
            assert calculate(line.arithmetic) == pytest.approx(shown, rel=3e-3), line


def test_the_calculator_notices_a_wrong_sum():
    for wrong in (Worked("a", "0.5 × (−2)", 1), Worked("a", "0.001 × 0.01", 2e-5)):
        with pytest.raises(AssertionError):
            check([wrong])


@given(st.lists(st.integers(-300, 300), min_size=22, max_size=22))
def test_dragged_weights(hundredths):
    xor, weights = neurons.scattered("xor"), [h / 100 for h in hundredths]
    for model in (neurons.neuron(xor), neurons.layer(xor, ""), neurons.layer(xor, "relu")):
        check(neurons.worked_point(neurons.with_weights(model, weights[: len(model.weights)])))


@given(st.lists(st.integers(-30, 30), min_size=3, max_size=3))
def test_scores(tenths):
    check(worked_scores([t / 10 for t in tenths]))


def test_descent():
    for run in map(descent.descend, descent.RATES):
        for step in range(descent.STEPS):
            check(run.worked(step))


@pytest.mark.parametrize("dataset", [*DATASETS, None])
def test_backpropagation(dataset):
    step = one_step(dataset) if dataset else small_step()
    for stage, alpha in product(STAGES, RATES):
        lines = stage.lines(step, alpha)
        assert lines
        check(lines)


def test_convolution():
    for s, p in product((1, 2), (0, 1)):
        grid = convolution.small_grid(0, s, p)
        F = np.array(convolution.KERNELS["Blur"])
        picture = convolution.slide(convolution.sample_picture("Shoe"), F, s + 2, p)
        for sliding in (grid.forward, grid.kernel_gradient, grid.input_gradient, picture):
            check(sliding.worked("O", *at) for at in np.ndindex(sliding.output.shape))
        check([convolution.worked_size(3, 2, s, p), convolution.worked_size(28, 3, s + 2, p)])
    for at in np.ndindex(2, 2):
        check([*convolution.worked_channels(*at), convolution.worked_tile(*at)])
    check(convolution.stacked(3)[1])


def test_generalisation():
    model = generalisation.fitted(30, l2=0.01)
    check([generalisation.worked_penalty(model), *generalisation.worked_accuracy(model)])
    check(map(generalisation.worked_dropout, generalisation.DROPOUTS))
    check(map(generalisation.worked_shake, generalisation.SHAKES))


def test_going_deep():
    for layers in range(1, depth.MOST_LAYERS + 1):
        check([*depth.journey("sigmoid", layers).worked(), *depth.worked_shortcut(layers)])
    for stretch in range(1, 6):
        check(depth.normalised(stretch)[2])
    check([*borrowed(0)[2], *borrowed(MOST_BLOCKS)[2]])
