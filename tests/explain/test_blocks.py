"""Blocks are written out for the diagram, and stay the same network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import RunConfig
from engine.explain import units
from engine.explain.diagram import Reading, View, lay_out, stages, structure
from engine.explain.diagram.stages import blocks
from engine.nn.loss import softmax
from tests.explain.test_diagram import random_reading, sent, unpack

BOTTLENECK = (
    "residual(conv 6 kernel=1, relu, depthwise 3 padding=1, squeeze-excite 2, conv 3 kernel=1)"
)
NETWORKS = [
    f"conv 3, {BOTTLENECK}, relu, maxpool 2, {BOTTLENECK}, dense 5",
    "residual(tanh, residual(conv 1 padding=same), batchnorm), frozen(conv 2, relu, conv 2)",
    "dense 6, residual(residual(dense 6, tanh), dense 6), residual(relu)",
]


@pytest.mark.parametrize("layers", NETWORKS)
def test_the_answer_and_the_gradient_are_those_of_the_whole_network(layers):
    reading = random_reading(layers, backward=True)
    model = reading.model
    Z, backward = model.network.forward(
        reading.values[0][None], model.network.contexts(model.weights)
    )
    np.testing.assert_allclose(reading.values[-1], Z[0], atol=1e-5)
    dx = backward(softmax(Z) - np.eye(4)[1])[0]
    np.testing.assert_allclose(reading.gradients[0], dx, atol=1e-5)


@pytest.mark.parametrize("layers", NETWORKS)
def test_a_unit_inside_a_block_responds_and_switches_off_as_in_the_diagram(layers):
    reading = random_reading(layers)
    model, images = reading.model, reading.image[None]
    for stage in stages(model.network)[1:-1]:
        highest = reading.values[stage.stop].reshape(-1, stage.count).max(axis=0)
        np.testing.assert_allclose(units.responses(model, images, stage)[0], highest, atol=1e-3)
        cut = Reading.of(model, reading.image, off=(stage, 0)).values[-1]
        np.testing.assert_allclose(units.logits_without(model, images, stage, 0)[0], cut, atol=1e-3)


def test_a_block_is_one_column_until_it_is_opened_and_its_numbers_then_add_up():
    reading = random_reading(NETWORKS[0])
    closed, _ = sent(reading)
    assert [c["kind"] for c in closed[1:4]] == ["conv", "block", "block"]
    assert [chip["text"] for chip in closed[2]["layers"]] == ["residual", "relu", "maxpool 2"]
    columns, shown = sent(reading, View(focus=closed[2]["opens"], inside=closed[2]["opens"]))
    kinds = [c["kind"] for c in columns if c["inside"]]
    assert kinds == ["conv", "depthwise", "excite", "conv", "join"] and columns[6]["skip"] == 1
    _, before, _, filtered, excite, last, join, *_ = shown["columns"]
    gated = unpack(filtered["active"]) * unpack(excite["gates"])[:, None, None]
    np.testing.assert_allclose(gated, unpack(excite["active"]), atol=1e-3)
    total = unpack(before["active"]) + unpack(last["active"])
    np.testing.assert_allclose(total, unpack(join["summed"]), atol=1e-3)


@given(st.integers(0, 15), st.integers(1, 70), st.integers(4, 5))
def test_any_stage_of_mobilenet_can_be_unfolded_with_its_whole_block(learning, focus, room):
    network = RunConfig(layers=f"mobilenet {learning}").network((64, 64, 3), 2)
    layout = lay_out(network, View(room, focus, inside=focus))
    shown = {column.number for column in layout.columns if not column.folded}
    assert {min(focus, len(layout.stages) - 1), *layout.inside} <= shown
    assert len(layout.columns) <= 9


def test_mobilenets_blocks_keep_their_numbers_when_some_of_them_learn():
    config = RunConfig(layers="mobilenet 4")
    network = config.network((64, 64, 3), 2)
    last = blocks(network)[-1].start
    columns = structure(lay_out(network, View(5, last)), None, config.hidden_layers())
    assert [c["layers"][0]["text"] for c in columns if c["opens"] == last] == ["block 15"]
