import sys
import unicodedata
import zipfile

import numpy as np
import pytest
from PIL import Image

from engine.data.importers import Options, draft_dataset, limits
from engine.errors import GlassnetError
from engine.pictures.open import open_picture
from engine.pictures.prepare import prepare
from tests.data.importers.samples import (
    IMAGES,
    LABELS,
    contents,
    expected,
    pictures,
    png,
    read,
    zipped,
)

STRAYS = {"__MACOSX/0/._1.png": b"x", ".DS_Store": b"x", "0/Thumbs.db": b"x", "0/.git/a.png": b"x"}


@pytest.mark.parametrize(
    "pattern",
    [
        *("{label}/{n}.png", "all/of it/{label}/{n}.PNG", "validation/{label}/{n}.jpg"),
        *("set\\{label}\\{n}.png", "../../{label}/{n}.png", "/{label}/{n}.png"),
    ],
)
def test_a_zip_and_its_folder_give_the_same_dataset(tmp_path, pattern):
    for name, data in (pictures() | STRAYS).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    if sys.platform != "win32":  # which keeps symbolic links for administrators
        (tmp_path / "0" / "circle").symlink_to(tmp_path)
    draft = read("a.zip", zipped(pictures(pattern) | STRAYS))
    assert draft.dataset.info.digest == draft_dataset(tmp_path, Options()).dataset.info.digest
    assert sorted(contents(draft.dataset)) == sorted(expected())
    assert draft.skipped == []
    assert draft.dataset.info.sizes == (18, 3, 3)


@pytest.mark.parametrize(
    "pattern", ["{part}/{label}", "data/seg_{part}/seg_{part}/{label}", "{label}/{part}"]
)
def test_levels_for_the_parts_are_kept(pattern):
    files, names = {}, ["Train", "val", "testing"]
    for n, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        files[pattern.format(part=names[n // 8], label=label) + f"/{n}.png"] = png(image)
    dataset = read("a.zip", zipped(files)).dataset
    for part in range(3):
        own = {image.tobytes() for image in dataset.images[dataset.parts == part]}
        assert own == {image.tobytes() for image in IMAGES[8 * part : 8 * part + 8]}


@pytest.mark.parametrize("pattern", ["{label}/{n}.png", "train/{label}/{n}.png"])
def test_a_class_may_be_called_train(pattern):
    files = pictures(pattern, labels=["car", "test tube", "train"] * 8)
    assert read("a.zip", zipped(files)).dataset.info.classes == ("car", "test tube", "train")


def test_a_zip_for_each_class():
    zips = [(f"{name}.zip", zipped({"1.png": png(IMAGES[n])})) for n, name in enumerate("ab")]
    assert contents(draft_dataset(zips, Options()).dataset) == expected(IMAGES[:2], "ab")


def test_what_is_skipped_and_why():
    bad = {"0/cut.png": png(IMAGES[0])[:60], "0/notes.txt": b"1,2", "cover.png": png(IMAGES[0])}
    draft = read("a.zip", zipped(pictures() | bad))
    assert len(draft.dataset.images) == 24
    assert dict(draft.skipped) == {
        "0/cut.png": "The picture is damaged or cut short.",
        "0/notes.txt": "Not a picture.",
        "cover.png": "No label in the folders' names.",
    }


def test_names_in_a_zip_that_does_not_say_their_encoding():
    def unmarked(name):
        data = zipped(pictures(labels=["x", "@" * len(name)] * 12), zipfile.ZIP_STORED)
        return data.replace(b"@" * len(name) + b"/", name + b"/")

    from_a_mac = unmarked(unicodedata.normalize("NFD", "がぎ").encode())
    assert read("a.zip", from_a_mac).dataset.info.classes == ("x", "がぎ")
    from_windows = unmarked("表紙".encode("cp932"))  # its second byte is a backslash
    with pytest.raises(GlassnetError, match=r"not UTF-8.*cp932"):
        read("a.zip", from_windows)
    assert read("a.zip", from_windows, encoding="cp932").dataset.info.classes == ("x", "表紙")


@pytest.mark.parametrize(
    ("options", "how", "shape"),
    [
        ({}, "handwriting", (28, 28, 1)),
        ({"colour": True, "size": 20}, "none", (20, 20, 3)),
        ({"preparation": "object"}, "object", (28, 28, 1)),
    ],
)
def test_pictures_are_prepared_as_predict_would(mnist, options, how, shape):
    digits = (Image.fromarray(255 - image[..., 0]) for image in mnist.images[:4])
    scans = [np.asarray(digit.resize((150, 130))) for digit in digits]
    dataset = read("a.zip", zipped(pictures(images=scans, labels="abcd")), **options).dataset
    assert (dataset.info.preparation, dataset.info.shape) == (how, shape)
    assert (dataset.images[1] == prepare(open_picture(png(scans[1])), how, shape).pixels).all()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.zip", zipped(pictures("{n}.png")), "a folder for each class"),
        ("a.zip", zipped(pictures("cats/{n}.png")), "a folder for each class"),
        ("a.zip", zipped({"a/1.png": b"?", "b/1.png": b"?"}), "No picture could be read. a/1.png"),
        ("a.zip", zipped(pictures())[:-30], "a.zip is damaged or cut short"),
        ("a.zip", zipped({}), "nothing to import"),
        ("a.xlsx", zipped({"xl/workbook.xml": b""}), "office document.*CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_dataset(name, data, cause):
    with pytest.raises(GlassnetError, match=cause):
        read(name, data)


@pytest.mark.parametrize(
    ("limit", "most", "unit"),
    [
        ("MOST_FILES", 23, "files"),
        ("MOST_BYTES", 500, "bytes"),
        ("MOST_IMAGES", 23, "pictures"),
        ("MOST_VALUES", 800, "pixel values"),
        ("MOST_CLASSES", 2, "classes"),
    ],
)
def test_limits(monkeypatch, limit, most, unit):
    monkeypatch.setattr(limits, limit, most)
    with pytest.raises(GlassnetError, match=f"the limit is {most} {unit}"):
        read("a.zip", zipped(pictures()))


def test_a_zip_that_would_grow_too_much_is_refused_unread():
    data = bytearray(zipped({"a.csv": b"0"}))
    size = data.index(b"PK\x01\x02") + 24
    data[size : size + 4] = (10**9).to_bytes(4, "little")
    with pytest.raises(GlassnetError, match="more than 200 times its size"):
        read("a.zip", bytes(data))
