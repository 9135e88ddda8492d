"""What a model makes of a table of pixels, such as Kaggle's test file: an answer for each row."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.forms import conform
from ..data.importers.collector import Collector, Options
from ..data.importers.entries import TABLE_SUFFIXES, Upload, single, suffix
from ..data.importers.tables import pixels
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


def is_table(source: Path | str | Upload) -> bool:
    """A file or an upload is judged by its content; a bare name, by its suffix."""
    if isinstance(source, str) or (isinstance(source, Path) and not source.is_file()):
        return suffix(str(source)) in TABLE_SUFFIXES
    entry = single(source)
    return pixels.claims(entry) and not re.match(rb"P[1-6]\s", entry.head())  # PGM may be text


def answer_table(model: Model, source: Path | str | Upload, **options: Any) -> TableAnswers:
    """Any labels in the table are ignored. `options` may be `encoding` and `label_column`."""
    entry = single(Path(source) if isinstance(source, str) else source)
    collector = Collector(Options(**options))
    pixels.read_unlabelled(entry, collector, model.info.shape)
    if not collector.codes:
        raise GlassnetError(f"{entry.name} has no rows of pixels.")
    info = model.info
    images = conform(collector.images, info.preparation, info.shape, framing=info.framing)
    return TableAnswers(model, images, model.probabilities(images))
