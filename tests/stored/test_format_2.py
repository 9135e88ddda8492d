"""format-2/ was written by release 2.0.0. Every later one must open it, so never remake it."""

import json
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from engine import find_run, load_dataset, train
from engine.runs.archive import unpack

STORED = Path(__file__).parent / "format-2"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(STORED, home, dirs_exist_ok=True)


def test_a_table_an_edited_drawn_dataset_and_built_in_points_open_whole():
    assert {n: load_dataset(n).info.digest for n in EXPECTED["digests"]} == EXPECTED["digests"]
    assert load_dataset("marks").info.classes == ("bar", "minus")
    assert [column.name for column in load_dataset("rods").info.columns] == ["length", "colour"]


@pytest.mark.parametrize(("name", "handed_in"), [("table", 0), ("table", 1), ("points", 0)])
def test_a_run_opens_whole_predicts_and_resumes(name, handed_in):
    with (STORED / "handed-in.glassnet").open("rb") as file:
        run = unpack(file, "the run file") if handed_in else find_run(name)
    expected = EXPECTED["runs"][name]
    assert (run.state().weights_digest, run.layer_changes) == (expected["digest"], "")
    assert run.record.plain == bool(run.record.layer_versions) == (name == "table")
    probabilities = run.model().probabilities(run.dataset().images[:3])
    assert_allclose(probabilities, expected["probabilities"], atol=1e-4)
    resumed = train(run)
    assert (resumed.status, resumed.epoch) == ("finished", 2)
