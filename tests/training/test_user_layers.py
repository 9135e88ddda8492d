"""A layer in GLASSNET_HOME/layers trains rightly however it is written, or says what is wrong."""

import re
from pathlib import Path
from textwrap import indent

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import GlassnetError, RunConfig, Trainer
from engine.checks import layer_files
from engine.checks.layer_files import check_file
from engine.checks.report import run_checks
from engine.data.dataset import make_dataset
from engine.export.formats import FORMATS, export_bytes
from engine.training.user_layers import changes_since, layer_kinds, layer_versions

DOCS = Path(__file__).parents[2] / "docs" / "python.md"
HEAD = """\
from dataclasses import dataclass
import numpy as np
from glassnet.engine import Layer, Parameter
from glassnet.engine.nn.activations import ReLU
@dataclass(frozen=True)
class Mine({base}):
    kind = "{kind}"
{more}
    def forward(self, x, context):
"""
SCALE = "    def parameters(self, shape):\n        return {'s': Parameter(shape[-1:], 'bias', 1.0)}"
SCALING = """\
s = context.parameters["s"]
def backward(dy):
    {}
    return dy * s
return x * s, backward"""
RIGHT_DS = 'context.gradients["s"] += (dy * x).reshape(-1, len(s)).sum(axis=0)'
RELUS = {
    "masks": "dead = x <= 0\nx[dead] = 0\ndef backward(dy):\n    dy[dead] = 0\n    return dy\n"
    "return x, backward",
    "positional out": "y = np.empty(x.shape)\nnp.multiply(x, x > 0, y)\n"
    "return y, lambda dy: dy * (y > 0)",
    "prints": "print(x.max(), flush=True)\nreturn x.clip(0), lambda dy: dy * (x > 0)",
}


@pytest.fixture
def write(home):
    def write(body, kind="mine", base="Layer", more=""):
        path = home / "layers" / f"{kind}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(HEAD.format(kind=kind, base=base, more=more) + indent(body, " " * 8))
        return path

    return write


@pytest.fixture(scope="module")
def small(mnist):
    parts = np.repeat([0, 1], [150, 60])
    return make_dataset("small", mnist.images[:210], mnist.labels[:210], parts, mnist.info.classes)


def trained(layers, small, **options):
    config = RunConfig().replace(layers=layers, optimizer="sgd", learning_rate=0.1, batch_size=64)
    with Trainer(config, small, **options) as trainer:
        trainer.train_epoch()
    return trainer.model()


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("style", RELUS)
def test_a_relu_written_in_any_way_trains_as_ours_does(style, plain, write, small):
    write(RELUS[style])
    network = "conv 4, tanh, {0}, maxpool, residual(conv 4 1, {0}), dense 9, sigmoid, {0}"
    ours, theirs = (
        trained(network.format("relu"), small),
        trained(network.format("mine"), small, plain=plain),
    )
    assert_allclose(theirs.weights, ours.weights, atol=1e-5)
    assert_allclose(theirs.logits(small.images), ours.logits(small.images), atol=1e-4)


def test_it_sees_each_whole_batch_and_fresh_random_numbers(write, small, capsys):
    write(
        "if context.training:\n    print(type(x).__name__, *x.shape, np.random.rand(), "
        "context.rng.random())\nreturn x, lambda dy: dy"
    )
    trained("conv 32, mine, batchnorm", small, cores=2)
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [line[:5] for line in lines] == [
        ["ndarray", n, "26", "26", "32"] for n in ("64", "64", "22")
    ]
    assert len({number for line in lines for number in line[5:]}) == 6


def test_a_subclass_is_neither_reordered_nor_exported_as_its_parent(write, small):
    write("return -self.by * x, lambda dy: -self.by * dy", base="ReLU", more="    by: float = 1")
    model = trained("conv 3, mine 0.5, maxpool", small)
    defined = model.network.trace(model.weights, model.scaling(small.images[:3]))
    assert_allclose(defined[1], -0.5 * defined[0])
    assert_allclose(model.logits(small.images[:3]), defined[-1], atol=1e-5)
    for name in FORMATS:
        with pytest.raises(GlassnetError, match='"mine" has no counterpart'):
            export_bytes(model, name)


def test_its_parameters_learn_and_pass_the_networks_check(write, small):
    write(SCALING.format(RIGHT_DS), more=SCALE)
    model = trained("conv 3, mine, dropout, dense 5, mine", small)
    assert (model.network.unpack(model.weights)[1]["s"] != 1).all()
    assert run_checks(model.config.replace(batch_size=8)).passed


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("y = x\nreturn 1 / 0", r"mine\.py, line 11: ZeroDivisionError"),
        ("return x, lambda dy: dy[:, 99]", r"mine\.py, line 10: IndexError"),
        ("return x,,", r"mine\.py, line 10: SyntaxError"),
        ("return x", "must return the output and a backward function"),
        ("return x.T, lambda dy: dy", r"y has the shape \(4, \d+\)"),
        ("return x, lambda dy: None", "dx is missing"),
        ("raise SystemExit", r"line 10: SystemExit"),
    ],
)
def test_a_fault_names_its_place_and_stops_only_its_own_runs(body, cause, write, small):
    write(body)
    write(RELUS["masks"], kind="sound")
    with pytest.raises(GlassnetError, match=cause):
        trained("dense 4, mine", small)
    assert {"mine", "sound", "relu"} <= set(layer_kinds())
    assert trained("dense 4, sound", small).network.layers[2].kind == "sound"


def test_a_stored_config_opens_and_says_what_became_of_its_layer(write):
    path = write(RELUS["masks"])
    config = RunConfig(layers="Residual(MINE)")
    versions = layer_versions(config.user_kinds)
    assert changes_since(versions) == ""
    write(RELUS["prints"])
    assert '"mine" has changed' in changes_since(versions)
    path.unlink()
    assert 'needs the layer "mine"' in changes_since(versions)
    stored = RunConfig.model_validate_json(config.model_dump_json()).replace(seed=1)
    with pytest.raises(GlassnetError, match='there is no layer "mine"'):
        stored.network((4,), 2)


def test_check_names_the_wrong_array_in_each_file(write, glassnet):
    files = [
        write(SCALING.format(RIGHT_DS + "; print('hello')"), "right", more=SCALE),
        write(SCALING.format(RIGHT_DS.replace("sum", "mean")), "mean", more=SCALE),
        write(SCALING.format("pass"), "forgets", more=SCALE),
        write("m = np.random.rand(*x.shape)\nreturn x * m, lambda dy: dy * m", "random"),
        write("return x,,", "broken"),
    ]
    result = glassnet("check", *files, "--json")
    right, mean, forgets, random, broken = result.lines
    assert result.returncode == 1 and "hello" in result.stderr
    assert [line["passed"] for line in result.lines] == [True, False, False, True, False]
    assert right["errors"].keys() == {"dx", "ds"} and random["errors"]["dx"] < 1e-6
    assert mean["errors"]["dx"] < 1e-6 and mean["errors"]["ds"] == pytest.approx(1 - 1 / 252)
    assert forgets["errors"] == {"ds": 1} and "ds is missing" in forgets["message"]
    assert (broken["file"], broken["layer"]) == (str(files[4]), None)


def test_the_docs_example_passes_and_trains(home, small):
    [source] = re.findall(r"```py\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    (home / "layers").mkdir()
    (path := home / "layers" / "prelu.py").write_text(source, "utf-8")
    assert [finding.passed for finding in check_file(path)] == [True]
    model = trained("dense 8, prelu 0.1", small)
    assert 0 < abs(model.network.unpack(model.weights)[2]["a"] - 0.1).max() < 0.1


def test_a_file_that_crashes_or_never_ends_is_one_failed_finding(write, monkeypatch):
    [crash] = check_file(write("import os\nos._exit(3)"))
    monkeypatch.setattr(layer_files, "SECONDS", 1)
    [endless] = check_file(write("while True: pass"))
    assert not crash.passed and "ended Python" in crash.message
    assert not endless.passed and "did not finish" in endless.message
