import gzip

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from engine.data.catalog import load_dataset
from engine.data.importers import Options, draft_dataset
from engine.errors import GlassnetError
from tests.data.importers.samples import (
    IMAGES,
    LABELS,
    contents,
    expected,
    idx,
    npz,
    read,
    rows,
    table,
    zipped,
)

MNIST_LIKE = {
    "train-images-idx3-ubyte": idx(IMAGES[:18]),
    "train-labels-idx1-ubyte.gz": gzip.compress(idx(LABELS[:18])),
    "t10k-images.idx3-ubyte.gz": idx(IMAGES[18:]),  # a browser may unpack it and keep the name
    "t10k-labels.idx1-ubyte": idx(LABELS[18:]),
}
KERAS = {
    "x_test": IMAGES[18:],
    "y_test": LABELS[18:],
    "x_train": IMAGES[:18],
    "y_train": LABELS[:18],
}


@pytest.mark.parametrize(
    "files",
    [
        MNIST_LIKE,
        {"raw.zip": zipped(MNIST_LIKE | {"train-images-idx3-ubyte.gz": idx(IMAGES[:18])})},
        {"a.npz": npz(**KERAS)},
        {"test.NPZ": npz(np.savez_compressed, **KERAS)},
        {"a.zip": zipped({"inner/a.npz": npz(**KERAS)})},
    ],
)
def test_every_format_gives_the_tables_digest_and_keeps_the_test_part(files):
    dataset = draft_dataset(files.items(), Options()).dataset
    assert contents(dataset) == expected()
    assert dataset.info.digest == read("t.csv", table(rows())).dataset.info.digest
    assert dataset.test.tolist() == list(range(18, 24))


def test_a_file_of_pictures_finds_its_labels(tmp_path):
    for name, data in MNIST_LIKE.items():
        (tmp_path / name.removesuffix(".gz")).write_bytes(data)
    dataset = draft_dataset(tmp_path / "train-images-idx3-ubyte", Options()).dataset
    assert contents(dataset) == expected()[:18]


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": IMAGES / 255, "y": LABELS[:, None].astype(float)},
        {"images": IMAGES[..., None].astype(">i4"), "labels": np.eye(3)[LABELS]},
        {"X_train": IMAGES[:, None].astype(np.float16), "Y_train": np.eye(3)[LABELS]},
        {"arr_0": IMAGES.reshape(24, 36), "arr_1": LABELS.astype("S1")},
        {"data": np.asfortranarray(IMAGES), "target": LABELS.astype(str)},
        {"x": IMAGES, "y": 2 - LABELS, "class_names": np.array(["2", "1", "0"])},
    ],
)
def test_layouts_of_an_npz(arrays):
    assert contents(read("a.npz", npz(**arrays)).dataset) == expected()


def test_colour_with_channels_first():
    images = np.stack([IMAGES, IMAGES // 2, IMAGES // 3], axis=1)
    dataset = read("a.npz", npz(x=images, y=LABELS)).dataset
    assert contents(dataset) == expected(images.transpose(0, 2, 3, 1))


def test_emnist_is_turned_upright():
    files = {"emnist-images-idx3-ubyte": idx(IMAGES), "emnist-labels-idx1-ubyte": idx(LABELS)}
    assert contents(draft_dataset(files.items(), Options()).dataset) == expected(IMAGES.mT)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x_train": IMAGES}, "both needed"),
        ({"x": IMAGES, "y": LABELS[:5]}, "24 pictures, but .* 5 labels"),
        ({"x": IMAGES, "y": LABELS.astype(object)}, "holds object values"),
        ({"x": IMAGES / 64 - 2, "y": LABELS}, "picture 1: -.* is not a pixel value"),
        ({"x": IMAGES, "y": np.full(24, np.inf)}, "not a number"),
        ({"x": IMAGES.reshape(24, 36)[:, :35], "y": LABELS}, r"shaped \(24, 35\)"),
        ({"x": IMAGES[:0], "y": LABELS[:0]}, "is empty"),
        (KERAS | {"x_test": IMAGES[18:, :5]}, "5×6×1, but others are 6×6×1"),
        ({"x": np.zeros((2, 300, 300), np.uint8), "y": LABELS[:2]}, "--size"),
    ],
)
def test_bad_arrays(arrays, cause):
    with pytest.raises(GlassnetError, match=cause):
        read("a.npz", npz(**arrays))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (idx(IMAGES)[:-1], "cut short"),
        (gzip.compress(idx(IMAGES))[:-5], "cut short"),
        (idx(IMAGES) + b"!", "longer than its header"),
        (b"\0\0\x08\x03\0\0\0\x18" + b"\x7f" * 8, "too large"),
        (b"Not found", "not an IDX file"),
    ],
)
def test_bad_idx_files(data, cause):
    with pytest.raises(GlassnetError, match=cause):
        draft_dataset([("images.idx", data), ("labels.idx", idx(LABELS))], Options())


@pytest.mark.parametrize(
    ("name", "invert", "preparation"),
    [("mnist", 0, "handwriting"), ("fashion-mnist-sample", 0, "object"), ("mnist", 255, "none")],
)
def test_pixels_are_kept_and_new_pictures_will_be_made_like_them(name, invert, preparation):
    whole = load_dataset(name)
    images = whole.images[:100] ^ np.uint8(invert)
    dataset = read("a.npz", npz(x=images, y=whole.labels[:100])).dataset
    assert dataset.info.preparation == preparation
    assert not dataset.info.digits
    assert (dataset.images == images).all()


def test_small_bold_handwriting_is_handwriting_with_its_own_framing():
    digits = load_digits()
    info = read("a.npz", npz(x=digits.data[:300], y=digits.target[:300])).dataset.info
    assert (info.preparation, info.framing.height > 0.9) == ("handwriting", True)


def test_asking_for_handwriting_makes_dark_ink_light(mnist):
    data = npz(x=255 - mnist.images[:20], y=mnist.labels[:20])
    images = read("a.npz", data, preparation="handwriting").dataset.images
    assert abs(images - mnist.images[:20].astype(int)).mean() < 10


def test_another_size_and_colour(mnist):
    data = npz(x=mnist.images[:20], y=mnist.labels[:20])
    images = read("a.npz", data, size=14, colour=True).dataset.images
    assert images.shape == (20, 14, 14, 3)
    assert (images[3, ..., 2] == Image.fromarray(mnist.images[3, ..., 0]).resize((14, 14))).all()
