from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.dataset import TEST
from engine.data.encoding import decode
from engine.data.importers import ChoiceError, Options, draft_dataset
from engine.data.importers.tables import lines as table_lines
from engine.errors import GlassnetError
from tests.data.importers.samples import birds, read, rows, table


def draft(frame, **options):
    return read("birds.csv", frame.to_csv(index=False).encode(), **options)


def decoded(dataset):
    return decode(dataset.info.columns, dataset.images)


def test_numbers_are_kept_and_text_becomes_categories():
    frame = birds().assign(seen=1_700_000_000 + np.arange(90) % 7 / 4)
    dataset = draft(frame).dataset
    assert dataset.info.feature_names[:4] == ["wing", "mass", "coast = east", "coast = west"]
    assert decoded(dataset).to_dict("list") == frame.drop(columns="label").to_dict("list")
    assert np.array(dataset.info.classes)[dataset.labels].tolist() == frame.label.tolist()


def test_the_order_of_the_columns_does_not_change_the_split():
    frame = birds()
    assert (draft(frame).dataset.parts == draft(frame.iloc[:, ::-1]).dataset.parts).all()


def test_gaps_and_scales_come_from_the_training_rows():
    frame = birds()
    frame.loc[3, ["wing", "coast"]] = None
    found = draft(frame)
    dataset, train = found.dataset, frame.iloc[found.dataset.train]
    filled = decoded(dataset)
    assert filled.wing[3] == pytest.approx(train.wing.median())
    assert filled.coast[3] == train.coast.mode()[0]
    assert dataset.info.mean[1] == pytest.approx(train.mass.mean())
    assert found.columns[0].filling.startswith("1 gap, filled with the median")


@settings(max_examples=40)
@given(
    separator=st.sampled_from([",", ";", "\t", "|"]),
    gap=st.sampled_from(["", "NA", "N/A", "?", "#N/A", "null"]),
    thousands=st.sampled_from(["", ",", " ", "'"]),
    title=st.sampled_from(["", "Birds, 2024\n\n", "sep=;\n"]),
    ending=st.sampled_from(["", "\n\n", "Source: a notebook\n"]),
    comma=st.booleans(),
    index=st.booleans(),
    block=st.sampled_from([1000, table_lines.BLOCK]),
)
def test_a_table_as_people_save_it(separator, gap, thousands, title, ending, comma, index, block):
    frame = birds()
    frame.loc[[0, 5], ["wing", "coast"]] = None
    marks = str.maketrans(".,", ",." if comma else ".,")
    written = frame.assign(
        wing=frame.wing.map(lambda v: str(v).translate(marks), "ignore"),
        mass=frame.mass.map(lambda v: f"{v:,}".replace(",", thousands).translate(marks)),
    )
    text = title + written.to_csv(sep=separator, na_rep=gap, index=index) + ending
    with patch.object(table_lines, "BLOCK", block):
        found = read("t.csv", text.encode("utf-8-sig")).dataset
    clean = draft(frame).dataset
    assert (found.info.digest, found.info.columns) == (clean.info.digest, clean.info.columns)
    assert (found.parts == clean.parts).all()


def test_a_unit_after_every_number_is_remembered():
    dataset = draft(birds().assign(wing=birds().wing.map("{} cm".format))).dataset
    assert dataset.info.digest == draft(birds()).dataset.info.digest
    assert dataset.info.columns[0].unit == "cm"


def test_odd_lines_in_later_blocks(monkeypatch):
    monkeypatch.setattr(table_lines, "BLOCK", 700)
    header, *lines = birds().to_csv(index=False).splitlines()
    odd = [header, *lines[:50], header, "", *lines[50:], "1.5,3000,east,", "Total,9,,"]
    found = read("t.csv", "\n".join(odd).encode())
    assert found.dataset.info.digest == draft(birds()).dataset.info.digest
    assert sorted(where for where, _ in found.skipped) == [f"t.csv, line {n}" for n in (52, 94, 95)]
    with pytest.raises(GlassnetError, match="line 92: there are 5 cells instead of 4"):
        read("t.csv", "\n".join([header, *lines, "1,2,3,4,5"]).encode())


def test_stray_quotation_marks_do_not_swallow_rows():
    text = birds().to_csv(index=False).replace("gull", '"gull', 1)
    with pytest.raises(GlassnetError, match="line 3: a quotation mark is never closed"):
        read("t.csv", text.encode())


def test_a_column_that_is_filled_for_one_class_gives_it_away():
    frame = birds().assign(label=lambda f: f.label == "auk", left=lambda f: f.wing.where(f.label))
    assert not draft(frame).columns[-1].column


def test_identifiers_and_giveaways_are_left_out_unless_kept():
    frame = birds()
    code, rng = pd.factorize(frame.label)[0], np.random.default_rng(0)
    suspects = {
        "bird_id": rng.permutation(9000)[:90],
        "n": range(90),
        "tag": [f"B-{n}" for n in range(90)],
        "code": code,
        "latin": frame.label + "us",
        "score": code + rng.normal(0, 0.01, 90),
        "year": 2024,
    }
    found = draft(frame.assign(**suspects))
    assert [report.name for report in found.columns if not report.column] == list(suspects)
    assert len(found.notes) == len(suspects)
    assert found.dataset.info.digest == draft(frame).dataset.info.digest
    chosen = draft(frame.assign(**suspects), keep_columns=("code",), drop_columns=("mass",))
    assert [column.name for column in chosen.dataset.info.columns] == ["wing", "coast", "code"]


def test_a_measurement_that_separates_the_classes_is_pointed_out_and_used():
    frame = birds()
    found = draft(frame.assign(label=frame.wing > 12))
    assert found.columns[0].column
    assert "may give the label away" in found.notes[0]


def test_the_label_is_asked_for_unless_it_is_clear():
    frame = birds().rename(columns={"label": "bird"})
    with pytest.raises(ChoiceError, match=r"--label-column bird.*--label-column coast"):
        draft(frame)
    assert draft(frame, label_column="Coast").dataset.info.classes == ("east", "west")
    assert draft(frame.drop(columns="coast")).dataset.info.label_column == "bird"
    with pytest.raises(GlassnetError, match="holds no classes"):
        draft(frame, label_column="wing")


@pytest.mark.parametrize("names", [["01", "02", "10"], ["-1.0", "0.0", "1.0"], ["EU", "NA", "SA"]])
def test_classes_are_spelt_as_the_file_spells_them(names):
    assert set(draft(birds().assign(label=names * 30)).dataset.info.classes) == set(names)


@pytest.mark.parametrize(
    "lines",
    [
        [[5.1 + n, 3.5, 1.4, 0.2, kind] for n, kind in enumerate("abab")],
        [[kind, *(1.5**n + 0.1 * k for n in range(-20, 16))] for k, kind in enumerate("abab", 1)],
        [["label", *(f"feature_{n}" for n in range(36))], *rows(header=False)],
        [["colour", "size", "label"], *(["red", "big", "a"], ["blue", "big", "b"]) * 3],
    ],
)
def test_features_are_not_taken_for_pixels(lines):
    assert read("t.csv", table(lines)).dataset.info.is_table


def test_what_could_be_either_is_asked():
    data = table([["label", *(f"v{n}" for n in range(36))], *rows(header=False)])
    with pytest.raises(ChoiceError, match=r"--table features.*--table pixels"):
        read("t.csv", data)
    assert read("t.csv", data, table="features").dataset.info.shape == (36,)
    assert read("t.csv", data, table="pixels").dataset.info.shape == (6, 6, 1)


def test_files_for_training_and_test_are_joined_by_column_name():
    frame = birds()
    frames = {"train.csv": frame[:70], "test.csv": frame.iloc[70:, ::-1]}
    files = [(name, each.to_csv(index=False).encode()) for name, each in frames.items()]
    dataset = draft_dataset(files, Options()).dataset
    assert dataset.info.digest == draft(frame).dataset.info.digest
    assert np.flatnonzero(dataset.parts == TEST).tolist() == list(range(70, 90))


def test_the_only_column_of_classes_is_the_label_if_it_is_named_so():
    frame = birds().drop(columns="coast").rename(columns={"label": "species"})
    assert draft(frame.assign(remarks="checked")).dataset.info.label_column == "species"
    with pytest.raises(ChoiceError):
        draft(frame.rename(columns={"species": "bird"}).assign(remarks="checked"))


def test_a_class_of_one_row_is_pointed_out():
    frame = birds()
    frame.loc[4, "label"] = "gul"
    note = 'birds.csv, line 6: no other row has the class "gul". Is it misspelt?'
    assert draft(frame).notes == [note]
