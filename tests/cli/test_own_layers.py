"""Stored runs whose network has a layer of the user's."""

import io

import pytest

from engine import GlassnetError, RunConfig, create_run, find_run
from engine.runs import control
from engine.runs.archive import pack, unpack
from engine.runs.comparison import summarise
from engine.runs.prints import printed
from engine.sweeps.runner import run_sweep
from engine.sweeps.sweep import create_sweep

LAYER = """
from dataclasses import dataclass
from glassnet.engine import Layer

@dataclass(frozen=True)
class Loud(Layer):
    kind = "loud"

    def forward(self, x, context):
        print("Hello from forward", flush=True)
        return x, lambda dy: dy
"""
SETTINGS = {"layers": "dense 4, loud", "epochs": 1, "train_images": 200}


@pytest.fixture
def layer(home):
    (home / "layers").mkdir()
    (path := home / "layers" / "loud.py").write_text(LAYER)
    return path


def test_prints_stay_out_of_json_and_a_changed_or_missing_layer_is_named(layer, glassnet, tmp_path):
    (config := tmp_path / "config.json").write_text(RunConfig(**SETTINGS).model_dump_json())
    result = glassnet("train", "--config", config, "--plain", "--json")
    run = find_run(result.lines[0]["run"])
    assert "Hello from forward" in result.stderr and run.record.plain
    file = pack(run)
    layer.write_text(LAYER + "# edited")
    assert '"loud" has changed' in glassnet("runs").stderr
    layer.unlink()
    assert [each.run for each in summarise()[0]] == [run]
    with pytest.raises(GlassnetError, match='needs the layer "loud"'):
        unpack(io.BytesIO(file), "the file")


def test_prints_reach_the_dashboard_and_break_no_sweep(layer):
    control.start(run := create_run(RunConfig(**SETTINGS)), cores=1)
    control.wait(run)
    run_sweep(sweep := create_sweep(run.config, 1))
    assert [trial.status for trial in sweep.trials()] == ["finished"]
    assert "Hello from forward" in printed(run)
