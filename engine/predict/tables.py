"""What a model makes of a table of features or of pixels: an answer for each row."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..data.forms import conform
from ..data.importers import parquet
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
    notes: dict[int, str] = field(default_factory=dict)
    """Of rows of features, by position: what was filled in, or is unlike the training rows."""
    doubtful: Array | None = None
    """Whether each row is one that no answer can be sure of."""

    def rows(self) -> Iterator[dict[str, Any]]:
        """`answer_columns` and `probabilities`. Rows count from 1, as Kaggle's ids do."""
        classes, columns = self.model.classes, answer_columns(self.model)
        for place, row in enumerate(self.probabilities):
            best, shares = int(row.argmax()), row.tolist()
            doubtful = self.doubtful is not None and self.doubtful[place]
            sure = not doubtful and is_sure(self.model, shares[best])
            note = self.notes.get(place, "")
            answer = place + 1, classes[best], sure, round(shares[best], 6), note
            yield dict(
                zip(columns, answer, strict=False),
                probabilities=dict(zip(classes, shares, strict=True)),
            )

    def csv(self) -> bytes:
        text, columns = io.StringIO(), answer_columns(self.model)
        write_csv(text, [columns, *([row[name] for name in columns] for row in self.rows())])
        return text.getvalue().encode("utf-8-sig")


def answer_columns(model: Model) -> tuple[str, ...]:
    return COLUMNS if model.info.has_images else (*COLUMNS, "note")


def is_table(source: Path | str | Upload) -> bool:
    """A file or an upload is judged by its content; a bare name, by its suffix."""
    if isinstance(source, str) or (isinstance(source, Path) and not source.is_file()):
        return suffix(str(source)) in TABLE_SUFFIXES
    entry = single(source)
    text = pixels.claims(entry) and not re.match(rb"P[1-6]\s", entry.head())  # PGM may be text
    return text or parquet.claims(entry)


def answer_table(model: Model, source: Path | str | Upload, **options: Any) -> TableAnswers:
    """Any labels in the table are ignored. `options` may be `encoding` and `label_column`."""
    (entry,) = parquet.tables_as_csv([single(Path(source) if isinstance(source, str) else source)])
    if parquet.claims(entry):
        raise GlassnetError(f"{entry.name} holds picture files. Give the pictures themselves.")
    collector = Collector(Options(**options))
    if not model.info.has_images:
        from .rows import read_rows  # pandas is slow to import

        if not is_table(source if isinstance(source, tuple) else Path(source)):
            entry.check_kind()
            raise GlassnetError(f"{entry.name} is not a table, and this run reads rows of a CSV.")
        return _answered(model, *read_rows(model.info, entry, collector.options.encoding))
    pixels.read_unlabelled(entry, collector, model.info.shape)
    if not collector.codes:
        raise GlassnetError(f"{entry.name} has no rows of pixels.")
    info = model.info
    images = conform(collector.images, info.preparation, info.shape, framing=info.framing)
    return TableAnswers(model, images, model.probabilities(images))


def answer_row(model: Model, row: Mapping[str, float | str | None]) -> TableAnswers:
    """For a run on rows: a value for each column, by name. None is a gap."""
    from .rows import one_row

    return _answered(model, *one_row(model.info, row))


def _answered(
    model: Model, features: Array, notes: dict[int, str], doubtful: Array
) -> TableAnswers:
    return TableAnswers(model, features, model.probabilities(features), notes, doubtful)
