"""Files of rows to predict, as other programs save them."""

from types import SimpleNamespace

import pytest

from engine.predict.tables import answer_table
from tests.data.importers.samples import birds, read

CSV = birds().to_csv(index=False).encode()


@pytest.mark.parametrize(
    "file",
    [
        ("t.parquet", birds().iloc[:, ::-1].to_parquet()),
        ("units.csv", CSV.replace(b"\n", b"\ncm,g,,\n", 1)),
        ("no units.csv", CSV.replace(b"\n", b"\n-,-,-,\n", 1)),
    ],
    ids=lambda file: file[0],
)
def test_the_network_sees_the_rows_as_in_training(file):
    dataset = read("t.csv", CSV).dataset
    model = SimpleNamespace(info=dataset.info, probabilities=lambda rows: rows)
    assert answer_table(model, file).images.tolist() == dataset.images.tolist()
