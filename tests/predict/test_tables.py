import numpy as np
import pytest

from engine.data.importers import import_dataset
from engine.predict.tables import answer_table
from engine.training.presets import preset
from engine.training.trainer import Trainer
from tests.data.importers.samples import IMAGES, npz, rows, table

FORMS = {
    "bare": lambda lines: [row[1:] for row in lines[1:]],
    "ids": lambda lines: [[n or "id", *row[1:]] for n, row in enumerate(lines)],
    "ids and no header": lambda lines: [[n, *row[1:]] for n, row in enumerate(lines[1:])],
    "empty labels": lambda lines: [lines[0], *(["", *row[1:]] for row in lines[1:])],
    "labelled": lambda lines: lines,
    "0 to 1": lambda lines: [np.divide(row[1:], 255) for row in lines[1:]],
}


@pytest.mark.parametrize("form", FORMS)
def test_the_rows_reach_the_network_as_they_are(trained, mnist, form):
    model, images = trained("linear", epochs=1).model(), mnist.images[:12]
    data = table(FORMS[form](rows(images, mnist.labels[:12])))
    assert (answer_table(model, ("t.csv", data)).probabilities == model.probabilities(images)).all()


def test_dark_ink_is_prepared_for_a_network_that_knows_light(trained, mnist):
    model, images = trained("linear", epochs=1).model(), mnist.images[:20]
    answers = answer_table(model, ("t.csv", table(rows(255 - images, mnist.labels[:20]))))
    assert (answers.probabilities.argmax(1) == model.probabilities(images).argmax(1)).mean() >= 0.9


def test_pictures_need_not_be_square_and_no_answer_is_a_formula():
    images = IMAGES[:, :5]
    import_dataset([("a.npz", npz(x=images, y=["=1", "@2"] * 12))], "a")
    with Trainer(preset("linear", dataset="a")) as trainer:
        model = trainer.model()
    answers = answer_table(model, ("t.csv", table(images.reshape(24, 30))))
    assert (answers.images[..., 0] == images).all()
    labels = [line.split(",")[1] for line in answers.csv().decode("utf-8-sig").splitlines()[1:]]
    assert labels == ["'" + row["label"] for row in answers.rows()]
