import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engine.data.dataset import TEST
from engine.data.importers import Options, draft_dataset
from engine.data.importers.tables import parquet
from engine.errors import GlassnetError
from tests.data.importers.samples import birds, contents, expected, read, rows


def test_it_is_the_csv_of_the_same_table(monkeypatch):
    monkeypatch.setattr(parquet, "CELLS_AT_ONCE", 100)
    frame = birds().astype({"wing": "float32", "coast": "category"})
    frame = frame.assign(ringed=np.arange(90) % 7 < 3, seen=1_700_000_000 + np.arange(90) % 7 / 4)
    frame.loc[[0, 5], ["wing", "coast"]] = None
    frame = frame.sample(frac=1, random_state=0)  # so that the index is saved too
    ours, theirs = read("t.parquet", frame.to_parquet()), read("t.csv", frame.to_csv().encode())
    for field in ("digest", "split_digest", "columns", "classes"):
        assert getattr(ours.dataset.info, field) == getattr(theirs.dataset.info, field)


def test_parts_and_hugging_face_class_names():
    about = {"info": {"features": {"label": {"names": ["auk", "gull", "tern"]}}}}
    frame = birds().assign(label=[-1, *np.arange(89) % 3])
    files = []
    for name, part in (("train.parquet", frame[:70]), ("test.parquet", frame[70:])):
        table, file = pa.table(part), pa.BufferOutputStream()
        pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps(about)}), file)
        files.append((name, file.getvalue().to_pybytes()))
    found = draft_dataset(files, Options())
    assert (found.dataset.info.classes, found.dataset.info.sizes[TEST]) == (
        ("auk", "gull", "tern"),
        20,
    )
    assert found.skipped == [("train.parquet, line 2", "It has no label.")]


def test_one_table_saved_both_ways_is_read_once():
    files = [("t.csv", birds().to_csv(index=False).encode()), ("t.parquet", birds().to_parquet())]
    assert len(draft_dataset(files, Options()).dataset.labels) == 90


def test_columns_of_pixels_are_pictures():
    header, *body = rows()
    data = pa.table(list(map(list, zip(*body, strict=True))), header).to_pandas().to_parquet()
    assert contents(read("t.parquet", data).dataset) == expected()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (birds().assign(song=[[1, 2]] * 90).to_parquet(), '"song" has several values in a cell'),
        (birds().to_parquet()[:-9], "damaged or cut short"),
        (birds()[:0].to_parquet(), "no rows"),
    ],
    ids=["lists", "cut", "empty"],
)
def test_refusals(data, message):
    with pytest.raises(GlassnetError, match=message):
        read("t.parquet", data)
