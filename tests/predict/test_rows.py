"""A table, from import to answers, exports and run files."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from engine.data.importers import import_dataset
from engine.errors import GlassnetError
from engine.explain.importance import importances
from engine.explain.snapshot import Snapshot
from engine.export.formats import FORMATS, export_bytes, snippet
from engine.predict.tables import answer_row, answer_table
from engine.runs import archive
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training.recipes import recipe
from engine.training.trainer import Trainer
from tests.data.importers.samples import birds, read


def upload(frame, **options):
    return "birds.csv", frame.to_csv(index=False, **options).encode()


def trained(dataset, **changes):
    with Trainer(recipe(dataset.info).replace(**changes), dataset, cores=1) as trainer:
        while not trainer.finished:
            trainer.train_epoch()
        return trainer.model()


@pytest.fixture(scope="module")
def dataset():
    return read(*upload(birds())).dataset


@pytest.fixture(scope="module")
def model(dataset):
    return trained(dataset, epochs=5)


def test_columns_are_matched_by_name(model, dataset):
    frame = birds().iloc[:, ::-1].rename(columns=str.upper).assign(remark="seen twice")
    answers = answer_table(model, upload(frame, sep=";", decimal=","))
    assert (answers.images == dataset.images).all()
    assert not answers.notes
    with pytest.raises(GlassnetError, match='has no column "mass"'):
        answer_table(model, upload(birds().drop(columns="mass")))


def test_an_unseen_category_is_a_gap_with_a_note(model):
    unseen, gap = (
        answer_row(model, {"wing": 11, "mass": 900, "coast": c}) for c in ("north", None)
    )
    assert (unseen.probabilities == gap.probabilities).all()
    assert '"north" was not seen in training' in next(unseen.rows())["note"]


@pytest.mark.parametrize("wing", [None, 1e29])
def test_no_answer_is_sure_of_a_row_unlike_any(model, wing):
    answer = next(answer_row(model, {"wing": wing, "mass": None, "coast": None}).rows())
    assert not answer["sure"]
    assert 0 < answer["confidence"] <= 1


def test_augmentation_leaves_rows_alone(model, dataset):
    assert (trained(dataset, epochs=5, shift=2, flip=True).weights == model.weights).all()


def test_the_recipe_learns_a_curved_boundary():
    frame = birds(600)
    dataset = read(*upload(frame.assign(label=(frame.wing > 12) ^ (frame.mass > 2700)))).dataset
    assert trained(dataset).accuracy(dataset, dataset.validation) > 0.9


@pytest.mark.parametrize(
    "format", ["onnx", *(pytest.param(f, marks=pytest.mark.soak) for f in ("torch", "keras"))]
)
def test_an_export_encodes_rows_by_itself(model, format, tmp_path, monkeypatch):
    pytest.importorskip(format)
    monkeypatch.chdir(tmp_path)
    model, name = replace(model, temperature=1.5), "birds" + FORMATS[format].suffix
    frame = birds(6).iloc[:, ::-1].assign(coast=["WEST", "north", None, "east", "west", "west"])
    frame.loc[0, "wing"] = None
    (tmp_path / "rows.csv").write_bytes(upload(frame)[1])
    (tmp_path / name).write_bytes(export_bytes(model, format))
    code = snippet(model, format, name)
    assert "glassnet" not in code
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    labels, shares = zip(*map(str.split, ran.stdout.splitlines()), strict=True)
    ours = list(answer_table(model, "rows.csv").rows())
    assert list(labels) == [row["label"] for row in ours]
    assert np.allclose(np.array(shares, float), [row["confidence"] for row in ours], atol=1e-5)


def test_a_stored_run_is_explained_and_travels():
    info = import_dataset([upload(birds())], "birds").info
    train(run := create_run(recipe(info).replace(epochs=5)))
    assert importances(Snapshot.of(run), "validation")[0].column == "wing"
    copy = archive.unpack(io.BytesIO(archive.pack(run)), "birds.glassnet")
    ours, theirs = (answer_table(each.model(), upload(birds())).csv() for each in (run, copy))
    assert ours == theirs
