"""Units, maps and the reasons for an answer."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from engine import GlassnetError, Model, RunConfig
from engine.explain import probing, units
from engine.explain.attribution import nearest_training_images, occlusion_map
from engine.explain.diagram import stages
from engine.explain.diagram.liveliest import liveliest
from engine.explain.embedding import embedding, project
from engine.explain.snapshot import Snapshot, training_sample
from engine.nn.loss import softmax

SMALL = {"epochs": 1, "train_images": 8000}
MIXED = "conv 4, batchnorm, relu, maxpool 2, dropout 0.1, dense 12, tanh"


def with_weights(model, weights):
    return Model(model.config, model.info, weights)


def test_layers_are_numbered_without_those_that_do_nothing_in_prediction():
    network = RunConfig(layers="conv 4, relu, dropout 0.5, dense 9").network((8, 8, 1), 2)
    expected = {0: "1. conv 4", 1: "2. relu", 4: "3. dense 9", 5: "4. output"}
    assert units.layer_names(network) == expected


def test_outputs_and_features_lead_to_the_models_own_logits(trained, mnist):
    model, images = trained("mlp", layers=MIXED, **SMALL).model(), mnist.images[:70]
    network, last = model.network, model.network.unpack(model.weights)[-1]
    logits = units.features(model, images) @ last["W"] + last["b"]
    np.testing.assert_allclose(logits, model.logits(images), atol=1e-4)
    outputs, first = network.trace(model.weights, model.scaling(images)), stages(network)[1]
    highest = outputs[3].max(axis=(1, 2))
    np.testing.assert_allclose(units.responses(model, images, first), highest, atol=1e-4)
    maps = units.feature_maps(model, images, first, 1)
    np.testing.assert_allclose(maps, outputs[2][..., 1], atol=1e-4)


def test_switching_a_unit_off_is_cutting_the_weights_that_read_it(trained, mnist):
    model, images = trained("mlp", layers=MIXED, **SMALL).model(), mnist.images[:70]
    for number, reader, reading in ((1, 6, np.s_[2::4]), (2, 8, 2)):
        cut = model.weights.copy()
        model.network.unpack(cut)[reader]["W"][reading] = 0
        without = units.logits_without(model, images, stages(model.network)[number], 2)
        np.testing.assert_allclose(without, with_weights(model, cut).logits(images), atol=1e-4)


def test_an_output_unit_likes_its_class_and_a_narrow_layer_misses_a_unit(trained, mnist):
    snapshot = Snapshot.of(run := trained("mlp", layers="dense 4", **SMALL))
    result = probing.ablation(snapshot, stages(run.network)[1], 0)
    assert result.before == pytest.approx(run.state().val_accuracy, abs=0.03)
    assert result.after < result.before - 0.03
    assert result.worst[1] - result.worst[2] >= result.before - result.after
    snapshot = Snapshot.of(run := trained("linear", **SMALL))
    for label in range(10):
        rows, values = probing.favourites(snapshot, stages(run.network)[1], label)
        assert mnist.labels[rows[0]] == label
        np.testing.assert_allclose(values, run.model().logits(mnist.images[rows])[:, label], 1e-4)


def test_the_units_on_show_light_up_for_nearly_every_image(trained, mnist):
    run = trained("mlp", layers="dense 300, relu", **SMALL)
    active = units.features(run.model(), mnist.images[:200]) > 0
    shown = active[:, liveliest(Snapshot.of(run))[1]]
    assert shown.mean() > active.mean() and shown.any(axis=1).all()


def test_training_gathers_the_classes_on_the_map(trained, mnist):
    run = trained("quick-cnn", **SMALL)

    def tidiness(step):
        rows, points, _ = embedding(Snapshot.of(run, step), "PCA")
        labels = mnist.labels[rows]
        return KNeighborsClassifier().fit(points, labels).score(points, labels)

    assert tidiness(None) > tidiness(0) + 0.1


def test_projections_keep_clusters_apart_and_refuse_what_has_no_map():
    side = np.arange(40) % 2
    values = np.random.default_rng(0).normal(size=(40, 6)) + 20 * side[:, None]
    for method in ("PCA", "t-SNE"):
        for width in (1, 6):
            points = project(values[:, :width], method)
            assert points.shape == (40, 2)
            assert KNeighborsClassifier().fit(points, side).score(points, side) == 1
        with pytest.raises(GlassnetError, match="same for every example"):
            project(np.zeros((9, 4)), method)


def test_occlusion_finds_the_places_that_matter_even_when_certain(mnist):
    weights = np.zeros(7850, np.float32)
    model = Model(RunConfig(), mnist.info, weights)
    W = model.network.unpack(weights)[-1]["W"].reshape(28, 28, 10)
    W[5, 20, 3], W[22, 8, 3] = 300, -100
    white = np.full((28, 28, 1), 255, np.uint8)
    assert softmax(model.logits(white[None]))[0, 3] == 1
    support = occlusion_map(model, white, 3)
    assert (support[5, 20], support[22, 8], support[14, 14]) == pytest.approx((300, -100, 0))
    assert not occlusion_map(model, 0 * white, 3).any()


def test_occlusion_of_a_wide_colour_picture(mnist):
    about = {"shape": (30, 70, 3), "mean": (9, 9, 9), "preparation": "none", "classes": ("a", "b")}
    weights = np.zeros(30 * 70 * 3 * 2 + 2, np.float32)
    model = Model(RunConfig(), mnist.info.model_copy(update=about), weights)
    model.network.unpack(weights)[-1]["W"].reshape(30, 70, 3, 2)[29, 60, 1, 0] = 255
    support = occlusion_map(model, np.full((30, 70, 3), 19, np.uint8), 0)
    assert support.shape == (30, 70)
    assert support[29, 60] == pytest.approx(support.max()) == pytest.approx(10)


def test_the_nearest_training_image_to_one_of_them_is_itself(trained, mnist):
    model = trained("mlp", **SMALL).model()
    seen = training_sample(model.config, mnist, 8000)
    rows = nearest_training_images(model, mnist, mnist.images[seen[5]])
    assert len(rows) == 8 and rows[0] == seen[5]
    assert set(rows) <= set(seen) <= set(mnist.train)
    other = with_weights(model, -model.weights)
    assert nearest_training_images(other, mnist, mnist.images[seen[5]]).tolist() != rows.tolist()
