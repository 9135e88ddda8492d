"""What lies beyond the first rows, by which a column of numbers is recognised."""

import gzip

import numpy as np
import pandas as pd
import pytest

from engine.data.encoding import decode
from engine.data.importers.tables import lines
from tests.data.importers.samples import read

COUNT, LATE = 600, 500


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 2000)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "coast": rng.choice(["east", "west"], COUNT),
            "wing": rng.normal(12, 2, COUNT).round(2),
            "mass": rng.integers(100, 999, COUNT),
            "eggs": rng.integers(0, 3, COUNT),
            "label": rng.choice(["auk", "gull"], COUNT),
        }
    ).astype(object)


def draft(frame, separator=",", **options):
    return read("t.csv", frame.to_csv(index=False, sep=separator).encode(), **options)


def decoded(found):
    return decode(found.dataset.info.columns, found.dataset.images)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("1,234.5", 1234.5), ("$7", 7), ("１２", 12), (" 8 ", 8), ("1e2", 100), ("(3)", -3)],
)
def test_a_late_number_in_another_spelling(frame, cell, value):
    expected = frame.wing.tolist()
    frame.loc[LATE, "wing"], expected[LATE] = cell, value
    found = draft(frame)
    assert decoded(found).wing.tolist() == expected
    assert not found.notes


@pytest.mark.parametrize(
    ("cell", "stray"),
    [("about 5", True), ("1e40", True), ("inf", False), ("NA", False), ("#DIV/0!", False)],
)
def test_a_late_cell_that_is_no_number(frame, cell, stray):
    frame.loc[LATE, "wing"], frame.loc[3, "label"] = cell, None
    found = draft(frame)
    note = f't.csv, line 502: "{cell}" in column "wing" is not a number, and counts as a gap.'
    assert (found.notes, found.columns[1].gaps) == ([note] * stray, 1)
    assert decoded(found).wing[LATE - 1] == pytest.approx(found.columns[1].column.fill)


def test_a_column_that_turns_out_to_be_text_keeps_its_spelling(frame):
    frame["eggs"] = [*frame.eggs[:LATE].map("0{}".format), *["3+"] * (COUNT - LATE)]
    assert decoded(draft(frame)).eggs.tolist() == frame.eggs.tolist()


def test_a_label_among_the_numbers_keeps_its_spelling(frame):
    frame = frame.assign(coast=frame.wing, label=frame.mass, eggs=frame.eggs.map("0{}".format))
    found = draft(frame.rename(columns={"eggs": "class", "label": "size", "coast": "span"}))
    assert found.dataset.info.classes == ("00", "01", "02")


def test_late_thousands_beside_decimal_commas(frame):
    frame["wing"] = frame.wing.map(lambda value: str(value).replace(".", ","))
    frame.loc[LATE, "mass"] = "1.234"
    assert decoded(draft(frame, ";")).mass[LATE] == 1234


def test_a_late_mark_that_nothing_explains_is_pointed_out(frame):
    frame.loc[LATE:, "mass"] = "1.234"
    assert "the mark in 1.234 could be" in draft(frame.drop(columns="wing"), ";").notes[0]


def test_totals_under_a_column_of_numbers(frame):
    found = read("t.csv", (frame.to_csv(index=False) + ",Total,9,9,\n").encode())
    assert found.skipped == [("t.csv, line 602", "Not a row of values.")]
    assert found.dataset.info.digest == draft(frame).dataset.info.digest


def test_more_rows_than_the_size_suggests(frame):
    found = read("t.csv.gz", gzip.compress(frame.to_csv(index=False).encode()))
    assert found.dataset.info.digest == draft(frame).dataset.info.digest
