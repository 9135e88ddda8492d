"""The datasets of points, and what their recipe promises."""

import numpy as np
import pytest

from engine import Trainer, create_run, load_dataset, train
from engine.data.builtin.points import PATTERNS, points_name, scatter_of
from engine.data.clicked_points import as_clicked, save_points
from engine.data.dataset import make_dataset, write_dataset
from engine.data.user_datasets import delete_dataset, folder_of
from engine.errors import GlassnetError
from engine.explain.diagnosis import diagnose
from engine.nn.loss import score
from engine.training.point_recipe import inputs_of, with_inputs
from engine.training.recipes import recipe

NOISY = points_name("moons", noise=0.8, points=60)


def trained_on(name, terms="xy", **changes):
    """JCE and accuracy on the training points and on the test points."""
    dataset = load_dataset(name)
    with Trainer(with_inputs(recipe(dataset.info).replace(**changes), [*terms])) as trainer:
        while not trainer.finished:
            trainer.train_epoch()
    logits = trainer.model().logits(dataset.images)
    return [score(logits[rows], dataset.labels[rows]) for rows in (dataset.train, dataset.test)]


@pytest.mark.parametrize("name", PATTERNS)
def test_each_pattern_is_learnt_with_nothing_set(name):
    assert min(trained_on(name, seed=seed)[1][1] for seed in (0, 101)) >= 0.97


def test_few_noisy_points_are_overfitted_and_l2_cures_it():
    (fit, unseen), (held, cured) = trained_on(NOISY), trained_on(NOISY, l2=0.01)
    assert fit[1] - unseen[1] > 0.1
    assert held[1] - cured[1] < (fit[1] - unseen[1]) / 2
    assert cured[1] > unseen[1]
    assert cured[0] < 0.7 * unseen[0]


@pytest.mark.parametrize(("name", "inputs"), [("circles", ["xx", "yy"]), ("xor", ["xy"])])
def test_the_right_inputs_let_one_neuron_learn_a_curve(name, inputs):
    assert trained_on(name, layers="")[1][1] < 0.7
    assert trained_on(name, inputs, layers="")[1][1] > 0.97
    assert inputs_of(with_inputs(recipe(load_dataset(name).info), inputs)) == inputs


@pytest.mark.parametrize(
    ("name", "changes", "fault"),
    [("xor", {"layers": "", "epochs": 10}, "Too simple"), (NOISY, {}, "Overfitting")],
)
def test_diagnosis_names_the_fault_and_its_fix_helps(home, name, changes, fault):
    before = train(run := create_run(recipe(load_dataset(name).info).replace(**changes)))
    finding = diagnose(run)
    assert finding.fault == fault
    assert trained_on(name, **dict(finding.fixed))[1][1] > before.test_accuracy + 0.03


def test_a_name_gives_the_very_same_points_in_every_version():
    name = points_name("spirals", noise=0.35, points=60)
    assert dict(scatter_of(name)) == {"noise": 0.35, "points": 60}
    assert points_name("xor", noise=0.1) == "xor"
    assert load_dataset(name).info.digest == "f381b59f9628b9d3e4637d0b7fff655e"


@pytest.mark.parametrize("name", ["xor:noise=2", "xor:points=1e9", "xor:size=3", "xor:noise=nan"])
def test_a_bad_name_says_how_to_write_it(home, name):
    with pytest.raises(GlassnetError, match="Write it like xor:noise"):
        load_dataset(name)


def test_clicked_points_are_a_dataset_like_any_other(home):
    rng = np.random.default_rng(0)
    clicked = [[x + a, b, c] for x, c in ((-2, 0), (0, 2), (2, 4)) for a, b in rng.random((12, 2))]
    with pytest.raises(GlassnetError, match="two colours"):
        save_points("mine", clicked[:12])
    save_points("mine", clicked)
    dataset = load_dataset("mine")
    assert dataset.info.classes == ("blue", "green", "purple")
    np.testing.assert_allclose(as_clicked(dataset), clicked, atol=1e-3)
    assert train(create_run(recipe(dataset.info).replace(epochs=20))).test_accuracy == 1
    with pytest.raises(GlassnetError, match="already"):
        save_points("moons:noise=1", clicked)


def test_an_older_dataset_with_a_patterns_name_keeps_it(home):
    images, labels = np.zeros((4, 3, 3, 1), np.uint8), np.arange(4) % 2
    write_dataset(make_dataset("circles", images, labels, 0 * labels, "ab"), folder_of("circles"))
    assert load_dataset("circles").info.has_images
    delete_dataset("circles")
    assert load_dataset("circles").info.points
