import numpy as np
import pytest

from benchmarks.drawing import sketch, trial
from benchmarks.reading import draw_strokes
from engine.data import user_datasets
from engine.data.builtin import BUILT_IN
from engine.data.catalog import dataset_names, load_dataset, outline
from engine.data.drawn import drawn_datasets, start_drawn_dataset
from engine.data.importers import import_dataset
from engine.errors import GlassnetError
from engine.predict.answers import classify
from engine.runs.store import create_run
from engine.runs.transfer import recipe_from, starting_points
from engine.runs.worker import train
from engine.training.presets import preset
from engine.training.recipes import preset_for
from tests.data.importers.samples import IMAGES, LABELS, contents, expected, npz, png

UPLOAD = [("a.npz", npz(x=IMAGES, y=LABELS))]
OTHER = [("b.npz", npz(x=255 - IMAGES, y=LABELS))]


@pytest.mark.parametrize("name", ["../../up", "CON", "=1+1", "<b>*x*</b>", "が", ".hidden"])
def test_any_name_stays_inside_the_store(home, name):
    import_dataset(UPLOAD, name)
    assert dataset_names() == [*BUILT_IN, name]
    assert contents(load_dataset(name)) == expected()
    assert outline(name) == ((6, 6, 1), 3)
    assert len(list((home / "datasets").iterdir())) == 1


@pytest.mark.parametrize("name", ["が", " か\u3099 ", "mnist", "drawn"])
def test_a_name_in_use_overwrites_nothing(name):
    import_dataset(UPLOAD, "が")
    start_drawn_dataset("drawn", "ab")
    with pytest.raises(GlassnetError, match="already a dataset"):
        import_dataset(OTHER, name)
    assert contents(load_dataset("が")) == expected()


@pytest.mark.parametrize("fault", [OSError, KeyboardInterrupt])
def test_a_failed_import_leaves_nothing(home, monkeypatch, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr("engine.data.dataset.write_json", fail)
    with pytest.raises(fault):
        import_dataset(UPLOAD, "a")
    assert list((home / "datasets").iterdir()) == []


def test_what_a_killed_import_left_is_cleared_away(home):
    (home / "datasets" / ".abc.part").mkdir(parents=True)
    import_dataset(UPLOAD, "a")
    assert list((home / "datasets").iterdir()) == [user_datasets.folder_of("a")]


def test_a_run_outlives_its_dataset_and_is_never_scored_on_another():
    import_dataset(UPLOAD, "a")
    train(run := create_run(preset("linear", dataset="a", epochs=1)))
    before = classify(run.model(), png(IMAGES[0])).probabilities
    user_datasets.delete_dataset("a")
    assert dataset_names() == list(BUILT_IN)
    assert classify(run.model(), png(IMAGES[0])).probabilities == before
    import_dataset(OTHER, "a")
    with pytest.raises(GlassnetError, match="has changed"):
        run.dataset()


def test_counts_and_mean_images():
    dataset = import_dataset(UPLOAD, "a")
    assert dataset.counts.tolist() == [[6, 1, 1]] * 3
    assert (dataset.mean_image(1)[..., 0] == np.rint(IMAGES[LABELS == 1].mean(axis=0))).all()


@pytest.mark.parametrize("shape", [(2, 2, 1), (8, 8, 1), (12, 40, 3), (28, 28, 1), (48, 48, 3)])
def test_the_recipe_learns_a_tiny_unbalanced_set_of_any_shape(shape):
    labels = np.repeat([0, 1], [9, 3])
    images = np.random.default_rng(0).integers(30, 90, (12, *shape)).T + 150 * labels
    dataset = import_dataset([("a.npz", npz(x=images.T, y=labels))], "a")
    train(run := create_run(preset_for("handwriting", "a")))
    assert run.model().probabilities(dataset.images).argmax(axis=1).tolist() == labels.tolist()
    assert run.weights_in_use().endswith("the last")


def test_only_small_own_datasets_change_a_presets_pace():
    import_dataset(UPLOAD, "a")
    assert preset_for("mlp", "fashion-mnist") == preset("mlp", dataset="fashion-mnist")
    config = preset_for("mlp", "a")
    assert (config.layers, config.batch_size, config.epochs) == (preset("mlp").layers, 4, 54)


def add(book, label, shape, seed):
    rng = np.random.default_rng(seed)
    book.add(label, draw_strokes(sketch(shape, rng), rng))


def test_drawings_are_kept_at_once_and_more_can_follow():
    book = start_drawn_dataset("形", ["○", " <b>", "○", ""])
    add(book, 0, "circle", 0)
    assert "形" not in dataset_names()
    with pytest.raises(GlassnetError, match="at least two classes"):
        load_dataset("形")
    with pytest.raises(GlassnetError, match="Nothing drawn"):
        book.add(1, png(np.full((50, 50), 255, np.uint8)))
    later = drawn_datasets()["形"]
    later.add_classes(["☆"])
    add(later, 2, "star", 1)
    first = load_dataset("形").info
    assert (first.classes, first.sizes, first.digits) == (("○", "☆"), (2, 0, 0), False)
    add(later, 2, "star", 2)
    assert load_dataset("形").info.digest != first.digest
    later.remove([*later.drawings(2)][-1])
    assert load_dataset("形").info == first


def test_a_drawn_dataset_can_start_from_a_trained_run(trained):
    source = trained("lenet", epochs=1, train_images=200)
    book = start_drawn_dataset("shapes", ["circle", "star"])
    for seed in range(4):
        add(book, seed % 2, book.cover.classes[seed % 2], seed)
    info = book.dataset().info
    assert [run.id for run in starting_points(info)] == [source.id]
    run = create_run(recipe_from(info, source))
    theirs, start = source.model(), np.load(run.folder / "start.npz")["weights"]
    ours = run.config.network(info.shape, 2).unpack(start)
    assert (ours[0]["W"] == theirs.network.unpack(theirs.weights)[0]["W"]).all()


def test_three_shapes_are_learnt_from_ten_drawings_each():
    assert trial(["circle", "square", "triangle"], seed=7, new=20)[0] >= 0.9


def test_a_dataset_that_is_still_mapped_can_be_deleted_and_its_name_used_again(home, monkeypatch):
    def in_use(path):
        raise PermissionError(13, "It is being used by another process", str(path))

    import_dataset([("a.npz", npz(x=IMAGES, y=LABELS))], "a")
    with monkeypatch.context() as windows:
        windows.setattr("pathlib.Path.unlink", in_use)
        user_datasets.delete_dataset("a")
        assert user_datasets.own_folders() == {}
        import_dataset([("a.npz", npz(x=IMAGES[:12], y=LABELS[:12]))], "a")
    assert contents(load_dataset("a")) == expected()[:12]
    user_datasets.delete_dataset("a")
    assert list((home / "datasets").iterdir()) == []
