"""Parquet as Hugging Face writes image datasets: a column of picture files, and one of labels."""

import io
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from ...errors import GlassnetError
from ..names import tidy
from . import limits
from .archives import spool
from .choices import one_dataset
from .collector import Collector
from .entries import Entry, blaming
from .labels import Labelled
from .labels.sheets import choose_column, label_columns, parts_in
from .parts import named_part
from .pictures import read_pictures


def claims(entry: Entry) -> bool:
    return entry.suffix in (".parquet", ".pq")


def read(entries: list[Entry], collector: Collector) -> None:
    kept = one_dataset((entry.name for entry in entries), collector.options.only)
    pictures: list[Labelled] = []
    with ExitStack() as stack:
        for entry in sorted(entries, key=lambda entry: named_part(entry.name) or 0):
            if entry.name not in kept:
                collector.skipped.append((entry.name, "From another dataset."))
                continue
            with open_parquet(entry) as table, blaming(entry.name, Exception):
                pictures += _rows(entry, table, collector, stack)
        read_pictures(pictures, collector)


def tables_as_csv(entries: list[Entry]) -> list[Entry]:
    """Parquet files that hold no pictures give way to the CSV of the same table."""
    if not any(map(claims, entries)):
        return entries
    from .tables.parquet import as_csv  # Arrow is slow to import

    return [as_csv(entry) if claims(entry) else entry for entry in entries]


@contextmanager
def open_parquet(entry: Entry) -> Iterator[Any]:
    import pyarrow.parquet as pq

    entry.check_kind()
    with entry.open() as file:
        with blaming(entry.name, Exception):
            table = pq.ParquetFile(file)
            groups = map(table.metadata.row_group, range(table.metadata.num_row_groups))
            limits.check_unpacked(sum(group.total_byte_size for group in groups), entry.size)
        yield table


def picture_columns(schema: Any) -> list[str]:
    return [f.name for f in schema if "binary" in str(f.type) and "list" not in str(f.type)]


def _rows(entry: Entry, table: Any, collector: Collector, stack: ExitStack) -> list[Labelled]:
    import pyarrow as pa

    about, schema = table.metadata, table.schema_arrow
    limits.check(about.num_rows, limits.MOST_IMAGES, "pictures")
    if not (files := picture_columns(schema)):
        raise GlassnetError(f"{entry.name} has no column of picture files.")
    titles = [f.name for f in schema if f.name not in files and not pa.types.is_nested(f.type)]
    values = table.read(titles).to_pydict()
    columns = label_columns(titles, [_texts(values[t], class_names(schema, t)) for t in titles])
    column = choose_column(entry.name, columns, collector.options.label_column)
    if not column or not column.covered:
        collector.skipped.append((entry.name, "It has no labels."))
        return []
    collector.labels_from.append(f"{column.source} of {entry.name}")
    if files[1:]:
        collector.notes.append(f'The pictures of {entry.name} are those in column "{files[0]}".')
    parts = next(filter(None, map(parts_in, columns)), [named_part(entry.name)] * about.num_rows)
    rows = spool(_files(table, files[0], entry), stack)
    pairs = list(zip(rows, column.labels, parts, strict=True))
    collector.skipped += [(row.name, "It has no label.") for row, label, _ in pairs if not label]
    return [Labelled(row, label, part) for row, label, part in pairs if label]


def _files(table: Any, column: str, entry: Entry) -> Iterator[tuple[str, IO[bytes]]]:
    row = total = 0
    for batch in table.iter_batches(32, columns=[column]):
        for cell in batch.column(0).to_pylist():
            data = (cell.get("bytes") if isinstance(cell, dict) else cell) or b""
            limits.check_unpacked(total := total + len(data), entry.size)
            yield f"{entry.name}, row {(row := row + 1)}", io.BytesIO(data)


def class_names(schema: Any, column: str) -> list[str]:
    with suppress(KeyError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return list(map(str, features[column]["names"]))
    return []


def _texts(values: list[Any], names: list[str]) -> list[str]:
    """Hugging Face gives -1 to a picture whose label is kept secret."""
    if set(values) == {-1}:
        return [""] * len(values)
    named: dict[Any, str] = {None: ""} | ({-1: ""} if names else {})
    named |= {n: name + f" ({n})" * (names.count(name) > 1) for n, name in enumerate(names)}
    return [tidy(named.get(value, str(value))) for value in values]
