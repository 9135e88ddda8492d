import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from engine.data.drawn import drawn_datasets, start_drawn_dataset
from engine.data.user_datasets import delete_dataset
from engine.errors import GlassnetError


def on_pad(*lines):
    pad = Image.new("RGBA", (280, 280))
    for line in lines:
        ImageDraw.Draw(pad).line(line, "black", 16)
    return pad


@pytest.fixture
def book():
    book = start_drawn_dataset("marks", "abc")
    for label in range(3):
        for lean in range(3):
            book.add(label, on_pad((140, 40, 50 + 60 * label + 15 * lean, 240)), pad=True)
    return book


def test_dots_and_strokes_from_edge_to_edge_are_kept():
    book = start_drawn_dataset("signs", "÷/")
    dots = [(140, y, 140, y + 16) for y in (60, 204)]
    book.add(0, on_pad((40, 140, 240, 140), *dots), pad=True)
    book.add(1, on_pad((0, 140, 280, 140)), pad=True)
    assert [ndimage.label(image > 60)[1] for image in book.dataset().images] == [3, 1]


def test_images_can_be_made_again_from_their_originals(book):
    before = book.dataset().info
    np.save(next(book.folder.glob("drawings/*.npy")), np.zeros(before.shape, np.uint8))
    assert book.prepare_again() == 1
    assert book.dataset().info == before


def test_any_drawing_is_removed_once_and_can_be_put_back(book):
    before, (first, middle, last) = book.dataset().info, book.drawings(1)
    put_back = book.remove(middle)
    with pytest.raises(GlassnetError, match="already been removed"):
        book.remove(middle)
    assert list(book.drawings(1)) == [first, last]
    assert not list(book.folder.glob(f"drawings/{middle}*"))
    put_back()
    assert book.dataset().info == before
    assert len(list(book.folder.glob(f"drawings/{middle}*"))) == 2


def test_classes_are_renamed_and_removed_without_touching_the_others(book):
    before = book.dataset()
    with pytest.raises(GlassnetError, match='already a class "b"'):
        book.rename_class(0, " b")
    book.rename_class(0, "z")
    book.remove_class(1)
    book.add_classes(["b"])
    after = book.dataset()
    assert after.info.classes == ("z", "c") and not book.drawings(3)
    assert (after.images == before.images[before.labels != 1]).all()
    with pytest.raises(GlassnetError, match="class has been removed"):
        book.add(1, on_pad((9, 9, 99, 99)), pad=True)
    delete_dataset("marks")
    with pytest.raises(GlassnetError, match="has been deleted"):
        book.rename_class(0, "y")
    assert not book.folder.exists()


def frames(rng, count):
    for _ in range(count):
        file = io.BytesIO()
        Image.fromarray(rng.integers(0, 256, (12, 16, 3), np.uint8)).save(file, "JPEG")
        yield file.getvalue()


def test_a_recording_is_kept_split_and_removed_as_one():
    book, rng = start_drawn_dataset("things", "ab", things=True), np.random.default_rng(0)
    for label in (0, 0, 0, 1):
        book.record(label, frames(rng, 4))
    assert book.dataset().info.sizes == (16, 0, 0)
    for _ in range(2):
        book.record(1, frames(rng, 4))
    before = book.dataset()
    assert before.info.sizes == (16, 8, 0) and not np.ptp(before.parts.reshape(6, 4), axis=1).any()
    put_back = book.remove(next(iter(book.recordings(1))))
    assert [count for _, count in book.recordings(1).values()] == [4, 4]
    assert len(book.dataset().images) == 20
    put_back()
    assert book.prepare_again() == 0 and book.dataset().info == before.info


def test_a_format_1_dataset_can_be_edited_and_its_drawings_stay_as_they_are(home):
    shutil.copytree(Path(__file__).parents[1] / "stored/format-1/datasets", home / "datasets")
    book = drawn_datasets()["drawn"]
    before = book.dataset().info
    book.add(0, on_pad((9, 9, 99, 99)), pad=True)
    book.remove([*book.drawings(0)][-1])
    book.remove(next(iter(book.drawings(1))))()
    assert book.prepare_again() == 0
    assert book.dataset().info == before
