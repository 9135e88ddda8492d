"""What a model makes of a table of pixels, such as Kaggle's test file: an answer for each row."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.forms import conform
from ..data.importers import tables
from ..data.importers.collector import Haul, Options
from ..data.importers.sources import Upload, single, suffix
from ..errors import GlassnetError
from ..nn.layer import Array
from ..system.spreadsheet import write_csv
from ..training.model import Model
from .answers import is_sure

COLUMNS = ("row", "label", "sure", "confidence")


@dataclass(frozen=True, eq=False)
class TableAnswers:
    model: Model
    images: Array
    """Each row as the network saw it."""
    probabilities: Array

    def rows(self) -> Iterator[dict[str, Any]]:
        """COLUMNS and `probabilities`. Rows count from 1, as Kaggle's ids do."""
        classes = self.model.classes
        for number, row in enumerate(self.probabilities, 1):
            best, shares = int(row.argmax()), row.tolist()
            answer = (
                number,
                classes[best],
                is_sure(self.model, shares[best]),
                round(shares[best], 6),
            )
            yield dict(
                zip(COLUMNS, answer, strict=True),
                probabilities=dict(zip(classes, shares, strict=True)),
            )

    def csv(self) -> bytes:
        text = io.StringIO()
        write_csv(text, [COLUMNS, *([row[name] for name in COLUMNS] for row in self.rows())])
        return text.getvalue().encode("utf-8-sig")


def is_table(name: str) -> bool:
    return suffix(name) in tables.SUFFIXES


def answer_table(model: Model, source: Path | str | Upload, **options: Any) -> TableAnswers:
    """Any labels in the table are ignored. `options` may be `encoding` and `label_column`."""
    entry = single(Path(source) if isinstance(source, str) else source)
    haul = Haul(Options(**options))
    tables.read_table(entry, haul, model.info.shape)
    if not haul.codes:
        raise GlassnetError(f"{entry.name} has no rows of pixels.")
    images = conform(haul.images, model.info.preparation, model.info.shape)
    return TableAnswers(model, images, model.probabilities(images))
