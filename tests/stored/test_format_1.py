"""format-1/ was written by the first release. Every later one must open it, so never remake it."""

import json
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from engine import find_run, load_dataset, train
from engine.runs.archive import unpack
from engine.runs.fine_tune import kept_examples

STORED = Path(__file__).parent / "format-1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture(autouse=True)
def stored(home):
    shutil.copytree(STORED, home, dirs_exist_ok=True)


def test_an_imported_and_a_drawn_dataset_open_whole():
    assert {n: load_dataset(n).info.digest for n in ("bars", "drawn")} == EXPECTED["digests"]
    assert load_dataset("bars").info.classes == ("column", "row", "なし")


@pytest.mark.parametrize("handed_in", [False, True])
def test_a_run_opens_whole_predicts_and_resumes(handed_in):
    with (STORED / "handed-in.glassnet").open("rb") as file:
        run = unpack(file, "the run file") if handed_in else find_run("format one")
    state = run.state()
    assert (state.epoch, state.weights_digest) == (2, EXPECTED["weights_digest"])
    assert (len(run.curve()), run.snapshots()) == (EXPECTED["points"], EXPECTED["snapshots"])
    assert run.config.rate_changes[0][1] == 0.01
    assert kept_examples(run)[1].tolist() == [1]
    probabilities = run.model().probabilities(run.dataset().images[:4])
    assert_allclose(probabilities, EXPECTED["probabilities"], atol=1e-4)
    resumed = train(run)
    assert (resumed.status, resumed.epoch) == ("finished", 3) and resumed.test_accuracy > 0.9
