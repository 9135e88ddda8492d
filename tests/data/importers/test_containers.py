import gzip
import pickle

import numpy as np
import pytest

from engine.data.dataset import TEST
from engine.data.importers import ChoiceError, Options, draft_dataset, limits
from engine.errors import GlassnetError
from tests.data.importers.samples import (
    IMAGES,
    LABELS,
    contents,
    expected,
    idx,
    npz,
    parquet,
    pictures,
    read,
    rows,
    table,
    tarred,
    zipped,
)

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
LETTERS = np.array(list("ABC"))[LABELS]


def imported(files, **options):
    return draft_dataset(files.items(), Options(**options))


@pytest.mark.parametrize("packing", ["", "gz", "bz2", "xz"])
def test_a_tar(packing):
    data = tarred(pictures("./../set/{label}/{n}.png") | {"set/._a": b""}, packing)
    draft = read(f"a.tar.{packing}".rstrip("."), data)
    assert (sorted(contents(draft.dataset)), draft.skipped) == (sorted(expected()), [])


def test_a_tar_cut_between_two_files_is_noticed():
    with pytest.raises(GlassnetError, match="cut short"):
        read("a.tar", tarred(pictures())[: 1024 * 12])


def test_a_tar_that_would_grow_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    with pytest.raises(GlassnetError, match="100,000 bytes, unpacked"):
        read("a.tgz", tarred({"a.csv": bytes(200_000)}, "gz"))


def test_an_archive_beside_its_own_files_is_read_once():
    draft = imported(pictures() | {"download.zip": zipped(pictures())})
    assert (len(draft.dataset.images), len(draft.skipped)) == (24, 1)


def test_parquet_with_class_names_and_secret_test_labels():
    files = {
        "data/train-00000-of-00002.parquet": parquet(IMAGES[:9], "ABC", label=LABELS[:9]),
        "data/train-00001-of-00002-ab12f.parquet": parquet(IMAGES[9:18], "ABC", label=LABELS[9:18]),
        "data/validation-00000-of-00001.parquet": parquet(IMAGES[18:], "ABC", label=LABELS[18:]),
        "data/test-00000-of-00001.parquet": parquet(IMAGES[:2], "ABC", label=[-1, -1]),
    }
    draft = imported(files)
    assert contents(draft.dataset) == expected(labels=LETTERS)
    assert draft.dataset.info.sizes[1] == 6
    assert draft.skipped == [("data/test-00000-of-00001.parquet", "It has no labels.")]


def test_parquet_with_two_columns_of_labels():
    data = parquet(IMAGES, fine_label=LABELS, coarse_label=LABELS // 2)
    with pytest.raises(ChoiceError, match=r"--label-column fine_label .* coarse_label"):
        read("a.parquet", data)
    assert contents(read("a.parquet", data, label_column="fine_label").dataset) == expected()


def test_emnist_is_one_dataset_at_a_time_and_has_its_letters():
    files = {"emnist-letters-mapping.txt": b"1 65 97\n2 66 98\n3 67 99\n4 68 100\n"}
    files["emnist-digits-mapping.txt"] = b"0 48\n1 49\n2 50\n3 51\n"
    for name, labels in (("digits", LABELS), ("letters", LABELS + 1)):
        files[f"emnist-{name}-train-images-idx3-ubyte"] = idx(IMAGES.mT)
        files[f"emnist-{name}-train-labels-idx1-ubyte"] = idx(labels)
    with pytest.raises(ChoiceError, match=r"--only emnist-digits .* --only emnist-letters"):
        imported(files)
    assert contents(imported(files, only="emnist-letters").dataset) == expected(labels=LETTERS)
    assert contents(imported(files, only="emnist-digits").dataset) == expected()


@pytest.mark.parametrize(
    "files",
    [
        {
            "kmnist-train-imgs.npz": npz(arr_0=IMAGES),
            "kmnist-train-labels.npz": npz(arr_0=LABELS),
            "kmnist_classmap.csv": b"index,codepoint,char\n0,U+0041,A\n1,U+0042,B\n2,U+0043,C\n",
        },
        {"x.npz": npz(x=IMAGES), "labels.csv": table([["id", "label"], *enumerate(LETTERS)])},
        {"a.csv": table(rows()), "classes.txt": b"A\nB\nC"},
        {"a.csv": table(rows()), "mapping.txt": b"0: A\n1: B\n2: C"},
        {"csvTrainImages.csv": table(IMAGES.reshape(24, 36)), "csvTrainLabel.csv": table(LETTERS)},
        {"a.csv": table(rows(labels=LABELS + 1)), "class_names.json": b'["A", "B", "C"]'},
    ],
)
def test_labels_and_names_beside_arrays(files):
    draft = imported(files)
    assert (contents(draft.dataset), draft.skipped) == (expected(labels=LETTERS), [])


def test_a_file_of_arrays_for_each_class():
    files = {f"bitmap_{name}.npz": npz(arr_0=IMAGES[name == LETTERS]) for name in "ABC"}
    assert sorted(contents(imported(files).dataset)) == sorted(expected(labels=LETTERS))


def test_two_tables_of_pixels_are_two_datasets_unless_they_are_parts():
    first, second = table(rows(IMAGES[:18], LABELS[:18])), table(rows(IMAGES[18:], LABELS[18:]))
    with pytest.raises(ChoiceError, match="2 datasets"):
        imported({"mnist_train.csv": first, "fashion-mnist_train.csv": second})
    for names in (("opt.tra", "opt.tes"), ("zip.train", "zip.test"), ("train", "my_test.data")):
        dataset = imported(dict(zip(names, (first, second), strict=True))).dataset
        assert (contents(dataset), dataset.test.tolist()) == (expected(), list(range(18, 24)))


@pytest.mark.parametrize("quote", ["", '"'])
def test_pixels_in_one_cell_and_a_column_of_parts(quote):
    cells = [quote + " ".join(map(str, image.ravel())) + quote for image in IMAGES]
    usage = ["Training"] * 18 + ["PublicTest"] * 6
    lines = [["emotion", "pixels", "Usage"], *zip(LABELS, cells, usage, strict=True)]
    dataset = read("fer.csv", table(lines)).dataset
    assert contents(dataset) == expected()
    assert (dataset.parts[18:] == TEST).all()


def test_pixels_from_minus_one_to_one():
    data = gzip.compress(table(rows(IMAGES / 127.5 - 1, LABELS / 1, header=False), " "))
    assert contents(read("zip.train.gz", data).dataset) == expected()


def test_a_zipped_table_in_utf_16():
    data = zipped({"t.csv": table(rows(), encoding="utf-16")})
    assert contents(read("a.zip", data, encoding="utf-16").dataset) == expected()


def test_cells_that_stand_for_no_label():
    labels = ["NaN", "n/a", "#DIV/0!", "NA", "５", "5", "1,000", "1.000", *"12" * 8]
    draft = read("t.csv", table(rows(labels=labels), ";"))
    assert set(draft.dataset.info.classes) == {"1", "2", "5", "1,000", "1.000"}
    assert [why for _, why in draft.skipped] == ["It has no label."] * 4


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        *((name, LFS, "Git LFS") for name in ("a.npz", "a.zip", "a.csv", "a.tgz", "a.parquet")),
        ("a-images-idx3-ubyte.gz", LFS, "Git LFS"),
        ("a.mat", b"MATLAB 5.0 MAT-file", "MATLAB"),
        ("a.h5", b"\x89HDF\r\n", "HDF5"),
        (
            "cifar.tgz",
            tarred({"c/data_batch_1": pickle.dumps({}), "c/readme.html": b"<html>"}),
            "pickle",
        ),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "Unpack it first"),
        ("a.zip", zipped({"a/1.svg": b"<svg/>", "b/1.svg": b"<svg/>"}), "SVG"),
        ("a.pdf", b"%PDF-1.4", "PDF"),
        ("a.zip", b"<!DOCTYPE html><html>", "web page"),
        ("a.parquet", parquet(IMAGES, label=LABELS)[:-9], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_the_true_cause(name, data, cause):
    with pytest.raises(GlassnetError, match=cause):
        read(name, data)
