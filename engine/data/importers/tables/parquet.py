"""A Parquet table, read as the CSV of the same table, so that all that is said of those holds."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import pyarrow as pa
from pyarrow import compute, csv, parquet

from ....errors import GlassnetError
from ..entries import Entry, blaming
from ..parquet import class_names, open_parquet, picture_columns

CELLS_AT_ONCE = 200_000


@dataclass(frozen=True)
class ParquetAsCsv(Entry):
    @property
    def suffix(self) -> str:
        return ".csv"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with open_parquet(Entry(self.name, self.size, self.opener)) as table:
            yield io.BufferedReader(_Stream(_csv(self.name, table)))


class _Stream(io.RawIOBase):
    """Converts no more than is read, as most readers want only the first rows."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces, self.piece = pieces, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self.piece.readinto(buffer):
            return count
        self.piece = io.BytesIO(next(self.pieces, b""))
        return self.piece.readinto(buffer)


def as_csv(entry: Entry) -> Entry:
    """Unless it holds picture files."""
    with open_parquet(entry) as table, blaming(entry.name, Exception):
        if picture_columns(table.schema_arrow):
            return entry
        if nested := [f.name for f in table.schema_arrow if pa.types.is_nested(f.type)]:
            raise GlassnetError(
                f'{entry.name}: column "{nested[0]}" has several values in a cell. '
                "Give each a column of its own."
            )
    return ParquetAsCsv(entry.name, entry.size, entry.opener)


def _csv(name: str, table: parquet.ParquetFile) -> Iterator[bytes]:
    schema = table.schema_arrow
    names = ["" if name.startswith("__index_level_") else name for name in schema.names]
    classes = [class_names(schema, name) for name in schema.names]
    with blaming(name, Exception):
        batches = table.iter_batches(1 + CELLS_AT_ONCE // len(names))
        for number, batch in enumerate(batches):
            text, rows = io.BytesIO(), pa.table(list(map(_written, batch.columns, classes)), names)
            csv.write_csv(rows, text, csv.WriteOptions(include_header=not number))
            yield text.getvalue()


def _written(cells: pa.Array, classes: list[str]) -> pa.Array:
    """Hugging Face numbers its classes, and gives -1 to a row whose label is kept secret."""
    if classes:
        return pa.array(classes).take(compute.if_else(compute.less(cells, 0), None, cells))
    return compute.if_else(cells, "True", "False") if cells.type == pa.bool_() else cells
