"""The plane's numbers are the network's own."""

import base64

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import Model, RunConfig, load_dataset
from engine.explain.diagram import View, lay_out
from engine.explain.diagram.packing import LEVELS
from engine.explain.diagram.plane import Drag, as_one_neuron, plane_frame
from engine.explain.diagram.structure import input_names


def values(packed):
    levels = np.frombuffer(base64.b64decode(packed["data"]), "<i2")
    return levels.reshape(packed["shape"]) * packed["limit"] / LEVELS


def model_of(layers, classes="ab"):
    info = load_dataset("xor").info.model_copy(update={"classes": tuple(classes)})
    config = RunConfig(layers=layers)
    size = config.network((2,), len(classes)).size
    return Model(config, info, np.random.default_rng(0).normal(size=size).astype("f4"))


def frame_of(model):
    return plane_frame(as_one_neuron(lay_out(model.network, View())), model, load_dataset("xor"))


def test_two_classes_are_one_neuron_whose_weights_draw_the_line():
    model = model_of("features x+xy")
    for source, value in ((0, 2), (1, -0.5), (None, 1)):
        model = Drag(stage=1, unit=1, source=source, value=value).applied_to(model)
    top_left_and_right = values(frame_of(model)["boundary"])[0, 0, [0, -1]]
    assert_allclose(top_left_and_right, [2 * -4 - 0.5 * -16 + 1, 2 * 4 - 0.5 * 16 + 1], atol=0.01)
    assert input_names(model.network, "xy") == ["x", "x·y"]


@pytest.mark.parametrize("classes", ["ab", "abcde"])
@pytest.mark.parametrize("stage", [1, 2])
def test_a_drag_changes_the_one_line_that_was_dragged(classes, stage):
    model = model_of("dense 3, tanh", classes)
    dragged = Drag(stage=stage, unit=1, source=1, value=2.5).applied_to(model)
    before, after = (values(frame_of(m)["columns"][stage]["weights"]) for m in (model, dragged))
    before[1, min(1, before.shape[1] - 1)] = 2.5
    assert_allclose(after, before, atol=1e-3)
