"""The diagram's numbers add up, and its payload stays small whatever the network."""

import base64
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import GlassnetError, Model, RunConfig
from engine.data.dataset import DatasetInfo
from engine.explain.diagram import Reading, View, frame, lay_out, stages, structure, with_likeliest
from engine.explain.diagram.editing import Edit, forms
from engine.explain.diagram.inlining import inlined
from engine.explain.diagram.packing import LEVELS
from engine.explain.units import logits_without
from engine.nn.blocks import chain
from engine.nn.loss import log_softmax

NETWORKS = [
    "",
    "dense 40, sigmoid, dropout 0.5, dense 5, tanh",
    "conv 12 kernel=5 padding=2, relu, maxpool 2, conv 10, batchnorm, relu, dense 20, relu",
    "avgpool 2, conv 3 kernel=2 stride=2 padding=same, conv 9 kernel=1, flatten, relu",
    "conv 4, residual(conv 4 padding=same, relu), depthwise 3, relu, conv 5 stride=2, maxpool 2",
]
OWN_LAYERS = '''
from dataclasses import dataclass
from typing import Literal
from glassnet.engine import Layer

@dataclass(frozen=True)
class Mirror(Layer):
    """Turns the picture round."""

    kind = "mirror"
    gain: float = 1.0
    loud: bool = False
    way: Literal["left", "up"] = "left"

    def forward(self, x, context):
        return self.gain * x[:, :, ::-1], lambda dy: self.gain * dy[:, :, ::-1]
'''


def random_reading(layers, shape=(14, 16, 1), classes=4, seed=0, **options):
    rng, config = np.random.default_rng(seed), RunConfig(layers=layers, inputs="z-score")
    info = DatasetInfo(
        name="any", classes=tuple(map(str, range(classes))), shape=shape, sizes=(1, 0, 0),
        digest="", mean=(100,) * shape[2], deviation=(70,) * shape[2],
    )  # fmt: skip
    weights = config.network(shape, classes).initial_weights("he", rng)
    weights += rng.normal(0, 0.02, weights.shape).astype(np.float32)
    image = rng.integers(0, 256, shape, np.uint8)
    return Reading.of(Model(config, info, weights, 1.5), image, 1, **options)


def sent(reading, view=None):
    """The structure and the frame, as the browser gets them."""
    model = reading.model
    layout = lay_out(model.network, view or View())
    layout = with_likeliest(layout, reading.values[-1], reading.label)
    both = structure(layout, model.weights, model.config.hidden_layers()), frame(layout, reading)
    return json.loads(json.dumps(both, allow_nan=False))


def unpack(packed):
    levels = np.frombuffer(base64.b64decode(packed["data"]), "<i2").reshape(packed["shape"])
    return levels * (packed["limit"] / LEVELS)


@given(st.sampled_from(NETWORKS), st.sampled_from([1, 3]), st.sampled_from([2, 30]), st.integers(0))
def test_terms_and_bias_add_up_to_what_each_layer_put_out(layers, channels, classes, seed):
    reading = random_reading(layers, (14, 16, channels), classes, seed)
    columns, shown = sent(reading)
    for column, now in zip(columns, shown["columns"], strict=True):
        if column["kind"] in ("conv", "dense"):
            terms = unpack(now["terms"]).sum(axis=0 if column["kind"] == "conv" else 1)
            rest = unpack(now["rest"]) if "rest" in now else 0
            total = ((terms + rest).T + unpack(now["bias"])).T
            np.testing.assert_allclose(total, unpack(now.get("summed", now["active"])), atol=2e-3)
        if column["kind"] == "depthwise":
            window, kernel = unpack(now["read"])[:, :3, :3], unpack(column["kernels"])[:, 0]
            total = (window * kernel).sum(axis=(1, 2)) + unpack(now["bias"])
            np.testing.assert_allclose(total, unpack(now["summed"])[:, 0, 0], atol=2e-3)
        if "inputs" in now:
            products = unpack(now["inputs"]) * unpack(now["weights"])
            np.testing.assert_allclose(products, unpack(now["terms"]), atol=1e-3)
    shares = reading.model.probabilities(reading.image[None])[0]
    np.testing.assert_allclose(shown["shares"], shares[columns[-1]["units"]], atol=1e-4)
    assert {shares.argmax(), 1} <= set(columns[-1]["units"])


def test_a_term_is_the_window_shown_times_the_kernel_shown():
    columns, shown = sent(random_reading(NETWORKS[2]))
    before, now = shown["columns"][1:3]
    maps, kernels = unpack(before["out"]), unpack(columns[2]["kernels"])
    for (unit, row, column), source in np.ndenumerate(np.rint(unpack(now["strongest"]))):
        window = maps[int(source), row : row + 3, column : column + 3]
        term = (window * kernels[unit, int(source)]).sum()
        assert term == pytest.approx(unpack(now["terms"])[0, unit, row, column], abs=1e-3)


@pytest.mark.parametrize("layers", ["conv 2 stride=2 padding=same, avgpool 2, conv 2", NETWORKS[4]])
def test_a_receptive_field_is_the_pixels_that_can_change_a_number(layers):
    reading = random_reading(layers.replace("relu", "tanh"), (24, 24, 1))
    network, place = reading.model.network, -2
    stage = stages(network)[place]
    depth = inlined(network).origins[stage.active]
    contexts = network.contexts(reading.model.weights)[:depth]
    x, backward = chain(network.layers[:depth], reading.values[0][None], contexts)
    d = np.zeros_like(x)
    d[0, 2, 1] = 1
    d = backward(d)
    field = sent(reading)[0][place]["field"]
    for at, (first, jump, size), reached in zip((2, 1), field, d[0, ..., 0].nonzero(), strict=True):
        start = first + at * jump
        assert (reached.min(), reached.max()) == (max(start, 0), start + size - 1)


def test_gradients_are_the_slopes_of_jce_and_add_up_backward():
    reading = random_reading(NETWORKS[1], backward=True)
    model, (columns, shown) = reading.model, sent(reading)
    unit, now = columns[1]["units"][0], shown["columns"][1]

    def jce(nudge):
        weights = model.weights.astype(np.float64)
        model.network.unpack(weights)[1]["b"][unit] += nudge
        return -log_softmax(model.network.trace(weights, reading.values[0][None])[-1])[0, 1]

    assert shown["jce"] == pytest.approx(jce(0), rel=1e-4)
    assert unpack(now["summed"])[0] == pytest.approx((jce(1e-4) - jce(-1e-4)) / 2e-4, abs=1e-4)
    total = unpack(now["terms"]).sum(axis=1) + unpack(now["rest"])
    np.testing.assert_allclose(total, unpack(now["active"]), atol=1e-4)
    np.testing.assert_allclose(unpack(shown["columns"][2]["lines"]).sum(axis=1), total, atol=1e-4)


def test_a_gradient_vanishes_through_many_sigmoids():
    sizes = sent(random_reading("dense 8, sigmoid, " * 20, backward=True))[1]["sizes"]
    assert 0 < sizes[1] < 1e-6 * sizes[-1]


def test_a_unit_that_is_switched_off_is_off_in_the_diagram_too():
    whole = random_reading(NETWORKS[2])
    stage = stages(whole.model.network)[2]
    cut = Reading.of(whole.model, whole.image, off=(stage, 3))
    expected = logits_without(whole.model, whole.image[None], stage, 3)[0]
    np.testing.assert_allclose(cut.values[-1], expected, atol=1e-4)
    assert not cut.values[stage.active][..., 3].any() and whole.values[stage.active][..., 3].any()


@pytest.mark.parametrize(
    ("layers", "shape", "classes"),
    [
        ("conv 9 padding=same, relu, " * 49 + "dense 9, relu", (32, 32, 3), 10),
        ("dense 65536, relu", (4, 4, 1), 2),
        ("conv 4096 kernel=1, maxpool 16", (16, 16, 1), 1000),
        ("conv 8, relu, maxpool 4, conv 8, maxpool 8", (256, 256, 3), 1000),
        ("dense 16", (256, 256, 3), 2),
    ],
    ids=["deep", "wide", "many maps", "large", "large and dense"],
)
def test_the_payload_is_bounded(layers, shape, classes):
    columns, shown = sent(random_reading(layers, shape, classes), View(opened=1))
    assert len(columns) <= 7 and all(len(column["units"]) <= 16 for column in columns)
    assert len(json.dumps(columns)) < 100_000 and len(json.dumps(shown)) < 700_000
    assert shown["opened"]["values"]["shape"][0] == columns[1]["count"]


@given(st.integers(0, 14), st.integers(0, 20), st.integers(3, 5))
def test_folding_keeps_every_stage_in_order_and_unfolds_the_one_asked_for(depth, focus, room):
    network = RunConfig(layers="dense 2, relu, " * depth).network((2, 2, 1), 2)
    columns = lay_out(network, View(room, focus)).columns
    folded = [[stage for (stage,) in column.folded] for column in columns]
    in_order = [n for c, own in zip(columns, folded, strict=True) for n in own or [c.number]]
    assert in_order == list(range(depth + 2))
    assert len(columns) <= room + 2 and not any(focus in own for own in folded)


def test_a_row_of_floats_is_shown_as_units():
    model = random_reading("").model
    info = model.info.model_copy(update={"shape": (3,), "mean": (0, 0, 1), "deviation": (1, 2, 4)})
    config = model.config.replace(layers="dense 20, tanh, residual(dense 20)")
    weights = config.network((3,), 4).initial_weights("he", np.random.default_rng(0))
    columns, shown = sent(Reading.of(Model(config, info, weights), np.array([0.5, -3.0, 9.0])))
    row, dense, block, _ = shown["columns"]
    np.testing.assert_allclose(unpack(row["active"]), [0.5, -1.5, 2], atol=1e-4)
    total = unpack(dense["lines"]).sum(axis=0) + unpack(dense["bias"])
    np.testing.assert_allclose(total, unpack(dense["summed"]), atol=1e-3)
    np.testing.assert_allclose(unpack(block["skipped"]), unpack(dense["active"]), atol=1e-3)
    assert "image" not in shown and [c["skip"] for c in columns] == [None, None, 1, None]


def test_overflowing_numbers_are_flagged_and_still_valid_json():
    reading = random_reading("dense 8, relu, " * 4)
    reading.model.weights[:] *= 1e20
    assert sent(Reading.of(reading.model, reading.image, 1, backward=True))[1]["overflowed"]


def test_a_users_own_layer_shows_its_output_and_has_a_form(home):
    (home / "layers").mkdir()
    (home / "layers" / "mirror.py").write_text(OWN_LAYERS)
    reading = random_reading("mirror 2.0, conv 2")
    columns, shown = sent(reading)
    assert (columns[1]["kind"], columns[2]["field"]) == ("other", None)
    mirrored = 2 * reading.values[0][:, ::-1, 0]
    np.testing.assert_allclose(unpack(shown["columns"][1]["active"])[0], mirrored, atol=1e-3)
    (home / "layers" / "broken.py").write_text('kind = "broken"\n1 / 0')
    assert [kind["kind"] for kind in forms(())["kinds"][-2:]] == ["broken", "mirror"]
    added = Edit(action="add", index=0, shown="", kind="mirror").applied_to(RunConfig())
    (form,) = forms(added.hidden_layers())["layers"]
    offered = [(setting["value"], setting["options"]) for setting in form["settings"]]
    assert offered == [(1.0, []), (False, []), ("left", ["left", "up"])]
    values = {"gain": "0.5", "loud": "true", "way": "up"}
    edit = Edit(action="change", index=0, shown=added.layers, kind="mirror", values=values)
    (layer,) = edit.applied_to(added).hidden_layers()
    assert (layer.gain, layer.loud, layer.way) == (0.5, True, "up")


@pytest.mark.parametrize(
    ("action", "more", "expected"),
    [
        ("remove", {}, "dense 4, tanh"),
        ("earlier", {}, "relu, dense 4, tanh"),
        ("later", {}, "dense 4, tanh, relu"),
        ("change", {"kind": "dense", "values": {"units": " 7"}}, "dense 4, dense 7, tanh"),
        (
            "add",
            {"kind": "residual", "values": {"layers": "dense 4, relu"}},
            "dense 4, residual(dense 4, relu), relu, tanh",
        ),
    ],
)
def test_an_edit_happens_once(action, more, expected):
    config = RunConfig(layers="dense 4, relu, tanh")
    edit = Edit(action=action, index=1, shown=config.layers, **more)
    edited = edit.applied_to(config)
    assert edited.layers == expected
    with pytest.raises(GlassnetError, match="changed before"):
        edit.applied_to(edited)


@pytest.mark.parametrize("units", ["0", "1,000", "", "many"])
def test_a_bad_setting_is_refused_by_name(units):
    with pytest.raises(GlassnetError, match="units must be"):
        Edit(action="add", index=0, shown="", kind="dense", values={"units": units}).applied_to(
            RunConfig()
        )
