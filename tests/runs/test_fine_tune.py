import numpy as np
import pytest
from scipy import ndimage

from benchmarks.drawing import sketch
from benchmarks.reading import draw_strokes
from engine.data.dataset import make_dataset, write_dataset
from engine.data.drawn import start_drawn_dataset
from engine.errors import GlassnetError
from engine.runs.fine_tune import example_id, forget_example, keep_example, kept_examples, teach
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training.presets import preset


def taught(run, images, label):
    for image in images:
        keep_example(run, image, label)
    copy = teach(run)
    assert copy.state().status == "paused"
    train(copy)
    return copy


def share_read_as(run, images, label):
    return np.mean(run.model().logits(images).argmax(axis=1) == label)


def test_examples_are_kept_relabelled_and_forgotten(mnist):
    run = create_run(preset("linear"))
    for row, label in ((0, 1), (1, 2), (0, 3)):
        keep_example(run, mnist.images[row], label)
    images, labels = kept_examples(run)
    assert (images == mnist.images[[1, 0]]).all() and labels.tolist() == [2, 3]
    put_back = forget_example(run, example_id(images[0]))
    assert kept_examples(run)[1].tolist() == [3]
    with pytest.raises(GlassnetError, match="already been removed"):
        forget_example(run, example_id(images[0]))
    put_back()
    assert kept_examples(run)[1].tolist() == [3, 2]
    for image in images:
        forget_example(run, example_id(image))
    assert kept_examples(run)[0].shape == (0, 28, 28, 1)
    with pytest.raises(GlassnetError, match="nothing to teach"):
        teach(run)


def test_bad_examples_are_refused(mnist):
    run = create_run(preset("linear"))
    with pytest.raises(GlassnetError, match="no class number 10"):
        keep_example(run, mnist.images[0], 10)
    with pytest.raises(GlassnetError, match="must be shaped"):
        keep_example(run, mnist.images[0, :20], 1)
    (run.folder / "taught.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(GlassnetError, match="damaged"):
        kept_examples(run)


def test_copies_learn_a_style_and_keep_the_rest(trained, mnist):
    run = trained("mlp", epochs=2)
    weights = run.model().weights
    # Two styles that nobody has: a 4 and a 3 lying on their sides, each at several angles.
    fours, threes = (
        np.array(
            [ndimage.rotate(image, angle, reshape=False, order=1) for angle in range(78, 103, 3)]
        )
        for image in (mnist.images[mnist.labels == digit][0] for digit in (4, 3))
    )
    assert share_read_as(run, fours, 4) < 0.5 and share_read_as(run, threes, 3) < 0.5
    first = taught(run, fours[4:5], 4)
    second = taught(first, threes[4:5], 3)
    for copy in (first, second):
        assert share_read_as(copy, fours, 4) == 1
        assert copy.state().val_accuracy >= run.state().val_accuracy - 0.002
        assert copy.state().best_epoch == copy.config.epochs
    assert share_read_as(second, threes, 3) == 1
    assert second.config.learning_rate == first.config.learning_rate
    assert [first.name, second.name] == [f"{run.name} taught-1", f"{run.name} taught-2"]
    assert (run.model().weights == weights).all()


def test_a_small_colour_dataset_can_be_taught(home):
    labels = np.arange(60) % 2
    images = np.random.default_rng(0).integers(0, 60, (60, 8, 12, 3), np.uint8)
    images[np.arange(60), :, :, labels] += 180
    colours = make_dataset("colours", images, labels, np.arange(60) // 50, ["red", "green"])
    write_dataset(colours, home / "datasets" / "colours")
    run = create_run(preset("mlp", dataset="colours"))
    train(run)
    blue = np.zeros((1, 8, 12, 3), np.uint8) + np.uint8([0, 0, 220])
    other = 1 - int(run.model().logits(blue).argmax())
    copy = taught(run, blue, other)
    assert share_read_as(copy, blue, other) == 1
    assert copy.state().val_accuracy == 1


def test_corrections_follow_their_classes_when_a_drawn_dataset_changes():
    book, rng = (
        start_drawn_dataset("shapes", ["circle", "square", "star"]),
        np.random.default_rng(0),
    )

    def draw(label, shape):
        for _ in range(5):
            book.add(label, draw_strokes(sketch(shape, rng), rng))
        return np.array([*book.drawings(label).values()])

    circles, squares, stars = draw(0, "circle"), draw(1, "square"), draw(2, "star")
    train(run := create_run(preset("mlp", dataset="shapes", batch_size=4)))
    odd = np.zeros_like(stars[:1])
    odd[:, 12:16] = 255
    keep_example(run, odd[0], 2)
    keep_example(run, circles[0], 0)
    book.remove_class(0)
    book.rename_class(1, "box")
    book.rename_class(2, "square")  # a name that the run knows as another class
    book.add_classes(["triangle"])
    triangles = draw(3, "triangle")
    with pytest.raises(GlassnetError, match="no longer has pictures of circle"):
        teach(run)
    forget_example(run, example_id(circles[0]))
    train(copy := teach(run))
    assert copy.model().classes == ("box", "square", "triangle")
    assert share_read_as(copy, odd, 1) == 1
    for label, images in enumerate((squares, stars, triangles)):
        assert share_read_as(copy, images, label) >= 0.8
