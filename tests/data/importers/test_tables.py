import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.dataset import TEST
from engine.data.importers.tables import lines as table_lines
from engine.errors import GlassnetError
from tests.data.importers.samples import (
    IMAGES,
    LABELS,
    contents,
    expected,
    read,
    rows,
    table,
    zipped,
)


@settings(max_examples=150)
@given(
    header=st.sampled_from([None, str, str.upper]),
    separator=st.sampled_from([",", ";", "\t", "|", ", ", " "]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], [["My digits, 2024"], []], [["sep=;"]]]),
    index=st.sampled_from([None, range(24), range(1, 25), range(500, 20, -20)]),
    number=st.sampled_from(["{0}", "{0}.0", "{1:.6f}", "{1:.18e}", '"{0}"']),
    flags=st.lists(st.booleans(), min_size=5, max_size=5),
)
def test_a_table_as_people_save_it(header, separator, end, title, index, number, flags):
    mark, gaps, label_last, trailing, decimal_comma = flags
    lines = rows(header=False)
    lines = [[row[0], *(number.format(v, v / 255) for v in row[1:])] for row in lines]
    if decimal_comma and separator in (";", "\t"):
        lines = [[str(cell).replace(".", ",") for cell in row] for row in lines]
    lines = [list(map(header, rows()[0])), *lines] if header else lines
    if label_last:
        lines = [[*row[1:], row[0]] for row in lines]
    if index:
        lines = [[n, *row] for n, row in zip([""] * bool(header) + [*index], lines, strict=True)]
    lines = [[*row, ""] for row in lines] if trailing else lines
    if gaps:
        lines = [*lines[:1], [], *lines[1:5], [""] * 37, *lines[5:], [" "], []]
    data = table(title + lines, separator, end, "utf-8-sig" if mark else "utf-8")
    assert contents(read("t.CSV", data).dataset) == expected()


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("layout", ["named first", "named last", "first", "last"])
def test_what_pandas_writes(mnist, layout, index):
    images, labels = mnist.images[:40], mnist.labels[:40]
    frame = pd.DataFrame(images.reshape(40, -1))
    frame.insert(0 if "first" in layout else 784, "label", labels)
    frame = frame if "named" in layout else pd.DataFrame(frame.to_numpy())
    dataset = read("t.csv", frame.to_csv(index=index).encode()).dataset
    assert contents(dataset) == expected(images, labels)
    assert dataset.info.preparation == "handwriting"


@pytest.mark.parametrize("last", [False, True])
def test_a_long_table_sorted_by_class_with_no_header(mnist, monkeypatch, last):
    monkeypatch.setattr(table_lines, "BLOCK", 20_000)
    order = np.concatenate([mnist.rows_of(0)[:90], mnist.rows_of(1)[:10]])
    images, labels = mnist.images[order], mnist.labels[order]
    np.savetxt(file := io.BytesIO(), np.roll(rows(images, labels, False), -last, 1), "%d", ",")
    assert contents(read("t.csv", file.getvalue()).dataset) == expected(images, labels)


@pytest.mark.parametrize("kanji", [False, True])
def test_many_classes_in_turn_are_not_taken_for_an_index(mnist, kanji):
    labels = [chr(0x4E00 + n) if kanji else n for n in range(70)] * 2
    dataset = read("t.csv", table(rows(mnist.images[:140], labels, False))).dataset
    assert contents(dataset) == expected(mnist.images[:140], labels)


def test_dark_rows_before_bright_ones_are_not_taken_for_0_to_1(monkeypatch):
    monkeypatch.setattr(table_lines, "BLOCK", 500)
    images = np.concatenate([IMAGES[:12] % 2, IMAGES[12:]])
    assert contents(read("t.csv", table(rows(images))).dataset) == expected(images)


@pytest.mark.parametrize("white", [1, 16])
def test_other_whites_are_scaled_to_255(white):
    dataset = read("t.csv", table(rows(IMAGES % (white + 1)))).dataset
    assert (dataset.images[..., 0] == np.rint(IMAGES % (white + 1) * (255 / white))).all()


def test_columns_in_another_order_and_an_unknown_one():
    lines = [[*row[::-1], f"note {n}" if n else "remark"] for n, row in enumerate(rows())]
    assert contents(read("t.csv", table(lines)).dataset) == expected()


def test_headers_that_lack_a_name():
    header, *lines = rows()
    from_r = [header, *([f'"{n}"', *row] for n, row in enumerate(lines, 1))]
    labels_as_index = [["", *header[1:]], *lines]
    pixels_only = [header[1:], *([*row[1:], row[0]] for row in lines)]
    broken_in_two = [header[:11], header[11:], *lines]
    for form in (from_r, labels_as_index, pixels_only, broken_in_two):
        assert contents(read("t.csv", table(form)).dataset) == expected()


def test_names_like_2x3_give_the_shape():
    lines = rows()
    lines[0][1:] = [f"{y}x{x}" for y in range(1, 5) for x in range(1, 10)]
    assert read("t.csv", table(lines)).dataset.info.shape == (4, 9, 1)


@pytest.mark.parametrize("planes", [False, True])
def test_colour_is_read_in_either_order(planes):
    images = (IMAGES[:, :1, None, :3] // 2 + np.arange(36).reshape(6, 6, 1)).astype(np.uint8)
    stored = images.transpose(0, 3, 1, 2) if planes else images
    assert contents(read("t.csv", table(rows(stored))).dataset) == expected(images)


def test_text_labels_are_normalised_and_letter_case_only_counts_for_letters():
    names = ["が", unicodedata.normalize("NFD", "が"), "cat", " cat", "Cat", "A", "a", '"=1,2"'] * 3
    draft = read("t.csv", table(rows(labels=names, header=False)))
    assert draft.dataset.info.classes == ("=1,2", "A", "a", "cat", "が")
    assert draft.dataset.counts.sum(axis=1).tolist() == [3, 3, 3, 9, 6]
    assert '"Cat" was counted as "cat".' in draft.notes


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_another_encoding_must_be_chosen(encoding):
    data = table(rows(labels=["犬", "猫"] * 12), encoding=encoding)
    with pytest.raises(GlassnetError, match=f"not UTF-8.*--encoding.*{encoding}"):
        read("t.csv", data)
    assert read("t.csv", data, encoding=encoding).dataset.info.classes == ("犬", "猫")


@pytest.mark.parametrize("encoding", ["klingon", "hex", "idna", ""])
def test_an_unknown_encoding(encoding):
    with pytest.raises(GlassnetError, match="There is no encoding"):
        read("t.csv", b"", encoding=encoding)


@pytest.mark.parametrize(("column", "position"), [("first", 0), ("1", 0), ("last", -1), ("37", -1)])
def test_an_ambiguous_label_is_asked_for(column, position):
    lines = [[*row[:-1], n % 2] for n, row in enumerate(rows(header=False))]
    with pytest.raises(GlassnetError, match=r"column 1 or column 37.*--label-column"):
        read("t.csv", table(lines))
    labels = read("t.csv", table(lines), label_column=column).dataset.labels
    assert labels.tolist() == [row[position] for row in lines]


@pytest.mark.parametrize(
    ("column", "cause"), [("36", "among the pixels"), ("38", "no column"), ("kind", "no column")]
)
def test_a_wrong_label_column(column, cause):
    with pytest.raises(GlassnetError, match=cause):
        read("t.csv", table(rows(header=False)), label_column=column)


def test_two_possible_label_columns():
    lines = [["Kind" if n == 0 else n % 2, *row] for n, row in enumerate(rows())]
    lines[0][1] = "writer"
    with pytest.raises(GlassnetError, match='column "Kind" or column "writer"'):
        read("t.csv", table(lines))
    assert read("t.csv", table(lines), label_column="kind").dataset.info.classes == ("0", "1")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("n/a", 'line 6, column "pixel2": "n/a" is not a number'),
        ("", 'line 6, column "pixel2": it is empty'),
        ("256", "line 6: 256 is not a pixel value"),
        ("-1", "line 6: -1 is not a pixel value"),
        ("nan", "line 6: nan is not a pixel value"),
        ("1,2", "line 6: there are 38 cells instead of 37"),
    ],
)
def test_a_bad_cell_is_named(cell, cause):
    lines = rows()
    lines[5][3] = cell
    with pytest.raises(GlassnetError, match=cause):
        read("t.csv", table(lines))


def test_a_row_of_totals_does_not_change_the_scale():
    lines = [*rows(IMAGES / 255), ["Total", *(IMAGES / 255).sum(axis=0).ravel()]]
    with pytest.raises(GlassnetError, match="line 26 has larger values"):
        read("t.csv", table(lines))


def test_remarks_repeated_headers_and_rows_with_no_label_are_listed():
    lines = [["Title"], *rows(), rows()[0], ["", *IMAGES[0].ravel()], ["The end"]]
    draft = read("t.csv", table(lines))
    assert contents(draft.dataset) == expected()
    assert [where for where, _ in draft.skipped] == [f"t.csv, line {n}" for n in (1, 27, 28, 29)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no rows of pixels"),
        (table(rows()[:1]), "no rows of pixels"),
        (table([row[1:] for row in rows()]), "no labels.*predict"),
        (table([row[1:] for row in rows(header=False)]), "no labels.*predict"),
        (table([row[:-1] for row in rows()]), "35 columns of numbers besides its label"),
        (table(rows(labels=[7] * 24)), 'every picture is "7"'),
    ],
)
def test_tables_that_are_no_dataset(data, cause):
    with pytest.raises(GlassnetError, match=cause):
        read("t.csv", data)


def test_a_download_from_kaggle():
    files = {
        "a_test.csv": table(rows(IMAGES[18:], LABELS[18:])),
        "a_train.csv.gz": gzip.compress(table(rows(IMAGES[:18], LABELS[:18]))),
        "unlabelled.csv": table([row[1:] for row in rows()]),
        "sample_submission.csv": b"ImageId,Label\n1,0\n",
    }
    draft = read("archive.zip", zipped(files))
    assert contents(draft.dataset) == expected()
    assert np.flatnonzero(draft.dataset.parts == TEST).tolist() == list(range(18, 24))
    assert {where for where, _ in draft.skipped} == {"unlabelled.csv", "sample_submission.csv"}
