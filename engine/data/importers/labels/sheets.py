"""The small tables that lie beside images, as CSV, text or JSON, and their columns of labels."""

import csv
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ....errors import GlassnetError
from ...dataset import TRAIN
from ...names import is_missing, label_name, tidy
from ..choices import Choice, ChoiceError, preview
from ..collector import Collector
from ..entries import Entry, blaming
from ..parts import is_part, named_part, words
from ..tables.lines import INDEX_NAMES, LABEL_NAMES, NUMBER, SEPARATORS, records, text_blocks
from .labelling import Labelling, distinct, repeats

NAMING_WORDS = {*LABEL_NAMES, "classid", "classname", "breed", "species", "diagnosis", "emotion"}
MEASURE_WORDS = {"width", "height", "roi", "bbox", "xmin", "xmax", "ymin", "ymax", "fold", "kfold"}
HEADER_WORDS = {*NAMING_WORDS, *INDEX_NAMES, "file", "filename", "path", "image", "name"}
FLAGS = {"0": False, "false": False, "1": True, "true": True}
WIDEST = 1_000
"""A wider table holds pixels."""
LARGEST = 100_000_000


@dataclass(frozen=True)
class Sheet:
    entry: Entry
    rows: list[list[str]]
    """All of one width. The first may be a header."""
    header: list[str]
    """Given only where the format names its columns, as JSON does."""

    @property
    def is_made_up(self) -> bool:
        """Kaggle's sample of a submission is."""
        return "submission" in self.entry.base.lower()

    def headed(self, has_header: bool | None = None) -> tuple[list[str], list[list[str]]]:
        """The columns' names, or their numbers if they have none, and the columns."""
        header, rows = self.header, self.rows
        if not header and (self._begins_with_names() if has_header is None else has_header):
            header, rows = rows[0], rows[1:]
        width = range(len(self.rows[0]))
        titles = [header[c] if header and header[c] else str(c + 1) for c in width]
        return titles, [[row[c] for row in rows] for c in width]

    def _begins_with_names(self) -> bool:
        first, *rest = self.rows[:50]
        above_numbers = (
            not NUMBER.fullmatch(cell) and rest and all(NUMBER.fullmatch(row[c]) for row in rest)
            for c, cell in enumerate(first)
        )
        return any(above_numbers) or any(c and set(words(c)) <= HEADER_WORDS for c in first)


def open_sheet(entry: Entry, encoding: str) -> Sheet | None:
    """None if it is empty, or no table."""
    entry.check_kind()
    if entry.suffix == ".parquet":
        return _from_parquet(entry)
    lines: list[str] = []
    size = 0
    for _, block, _ in text_blocks(entry, encoding):
        lines += block
        if (size := size + sum(map(len, block))) > LARGEST:
            raise GlassnetError(f"{entry.name} is too large for a table of labels: over 100 MB.")
        if entry.suffix != ".json" and max(map(block[-1].count, SEPARATORS)) > WIDEST:
            return None
    try:
        if entry.suffix in (".jsonl", ".ndjson"):
            return _from_json(entry, json.loads(_as_array(lines)))
        if entry.suffix == ".json":
            return _from_json(entry, json.loads("\n".join(lines)))
        return _from_lines(entry, lines)
    except (ValueError, RecursionError, csv.Error) as error:
        raise GlassnetError(f"{entry.name} is not a readable table: {error}.") from None


def label_columns(titles: list[str], columns: list[list[str]]) -> list[Labelling]:
    """Every column as labels, by row, and the one-hot columns together."""
    found = []
    for title, column in zip(titles, columns, strict=True):
        cells = set(column) - {""}
        numbers = 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)
        missing = {cell for cell in cells if is_missing(cell, numbers)}
        labels = [None if cell in missing else cell or None for cell in column]
        found.append(
            Labelling(title, f'column "{title}"' if _named(title) else f"column {title}", labels)
        )
    flags = list(filter(_is_flag, found)) if any(map(_named, titles)) else []
    marked = [
        [flag.key for flag, cell in zip(flags, row, strict=True) if cell and _flag(cell)]
        for row in zip(*(flag.labels for flag in flags), strict=True)
    ]
    if len(flags) > 1 and sum(len(own) == 1 for own in marked) >= 0.8 * len(marked):
        labels = [own[0] if len(own) == 1 else None for own in marked]
        rest = [labelling for labelling in found if labelling not in flags]
        return [Labelling("one-hot", "the one-hot columns", labels), *rest]
    return found


def choose_column(name: str, columns: list[Labelling], asked: str | None) -> Labelling | None:
    """The labels of the table `name`, whose rows are the images' own."""
    wanted = [column for column in columns if column.key.lower() == tidy(asked or "").lower()]
    likely = likely_columns(columns) or list(filter(is_named_as_labels, columns))[:1]
    if wanted or (len(likely) < 2 and not asked):
        return next(iter(wanted or likely), None)
    question = (
        f'{name} has no column "{asked}".' if asked else f"Which column of {name} is the label?"
    )
    raise ChoiceError(
        question,
        "label_column",
        {c.key: Choice(c.source, preview(c.labels)) for c in likely or columns},
    )


def labels_by_row(name: str, count: int, collector: Collector) -> tuple[str, list[str]] | None:
    """For the file `name` of `count` images: where a table has a label for each, and the labels."""
    for sheet in collector.sheets:
        own, (titles, columns) = sheet.entry.name, sheet.headed()
        fits = len(columns[0]) == count and (named_part(own) or TRAIN) == (
            named_part(name) or TRAIN
        )
        if fits and not sheet.is_made_up and own != name:
            asked = collector.options.label_column
            if column := choose_column(own, label_columns(titles, columns), asked):
                collector.used.add(own)
                return f"{column.source} of {own}", [label or "" for label in column.labels]
    return None


def likely_columns(columns: list[Labelling]) -> list[Labelling]:
    """Those named as labels are; failing that, all that could be. Words come before numbers."""
    possible = [column for column in columns if could_be_labels(column)]
    named = [column for column in possible if is_named_as_labels(column)]
    return distinct(sorted(named or possible, key=lambda column: column.is_numbers))


def is_named_as_labels(column: Labelling) -> bool:
    return column.key == "one-hot" or bool(set(words(column.key)) & NAMING_WORDS - {"y"})


def could_be_labels(column: Labelling) -> bool:
    classes = column.classes
    if set(words(column.key)) & MEASURE_WORDS or len(classes) < 2 or parts_in(column):
        return False
    fractions = not column.is_numbers and all(map(NUMBER.fullmatch, classes))
    return is_named_as_labels(column) or (repeats(column.labels) and not fractions)


def parts_in(column: Labelling) -> list[int | None]:
    """Each row's part, if that is what the column holds."""
    if not column.classes or not all(map(is_part, column.classes)):
        return []
    parts = {name: named_part(name) for name in column.classes}
    return [parts.get(label or "") for label in column.labels]


@lru_cache(64)
def _flag(cell: str) -> bool | None:
    return FLAGS.get(label_name(cell).lower())


def _is_flag(column: Labelling) -> bool:
    counts = Counter(filter(None, column.labels))
    return sum(n for cell, n in counts.items() if _flag(cell) is not None) > 0.9 * counts.total()


def _named(title: str) -> bool:
    return not title.isdecimal()


def _from_lines(entry: Entry, lines: list[str]) -> Sheet | None:
    lines = [line.strip(" ") for line in lines if line.strip() and not re.match("#[^,;\t]", line)]
    mark = max(SEPARATORS[:-1], key=lambda mark: sum(mark in line for line in lines[:200]))
    if all(re.match(r"\w*\d:? +[^\W\d]", line) for line in lines[:200]):  # 7: sea lion, seal
        rows = [re.split(":? +", line, maxsplit=1) for line in lines]
        if all(len(row[-1].split()) > 1 and row[-1][-1].isdigit() for row in rows):
            rows = [line.split() for line in lines]
    elif 3 * sum(mark in line for line in lines[:200]) >= 2 * len(lines[:200]) > 0:
        rows = [cells for _, cells in records(lines, mark)]
    else:
        rows = [line.split() for line in lines]
        if len(set(map(len, rows))) > 1:  # a name has spaces in it
            numbered = sum(row[-1].isdecimal() for row in rows) >= len(rows) - 1
            rows = [(str.rsplit if numbered else str.split)(line, None, 1) for line in lines]
        if 2 * sum(len(row) == 1 for row in rows) > len(rows):
            rows = [[line] for line in lines]
    if not rows:
        return None
    rows = [list(map(tidy, row)) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    rows = rows[next(n for n, count in enumerate(filled) if count >= min(usual, 2)) :]  # a title
    width = max(map(len, rows[:200]))
    return Sheet(entry, [(row + [""] * width)[:width] for row in rows], [])


def _from_parquet(entry: Entry) -> Sheet | None:
    """None if it holds the pictures itself."""
    import pyarrow.parquet as pq

    with entry.open() as file, blaming(entry.name, Exception):
        table = pq.ParquetFile(file)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        cells = table.metadata.num_rows * table.metadata.num_columns
        large = max(sum(group.total_byte_size for group in groups), 10 * cells) > LARGEST
        if large or any("binary" in str(field.type) for field in table.schema_arrow):
            return None
        return _from_json(entry, table.read().to_pylist())


def _as_array(lines: list[str]) -> str:
    """JSON lines as one document, in which an error keeps its line's number."""
    text = "\n".join(line + "," * bool(line.strip()) for line in lines)
    return f"[{text.rstrip().removesuffix(',')}]"


def _from_json(entry: Entry, value: Any) -> Sheet | None:
    """Records, pairs, a list of names, or an object from one thing to another."""
    if isinstance(value, dict):
        lists = [value[key] for key in ("id2label", "labels", "classes", "names") if key in value]
        if lists:
            return _from_json(entry, lists[0])
        value = [
            {"key": key} | own if isinstance(own, dict) else [key, own]
            for key, own in value.items()
        ]
    if not isinstance(value, list) or not value:
        return None
    if all(isinstance(row, dict) for row in value):
        header = list(dict.fromkeys(key for row in value for key in row))[:WIDEST]
        return Sheet(entry, [[_cell(row.get(key)) for key in header] for row in value], header)
    rows = [list(map(_cell, row if isinstance(row, list) else [row])) for row in value]
    header = [""] * len(rows[0])
    return Sheet(entry, rows, header) if header and len(set(map(len, rows))) == 1 else None


def _cell(value: Any) -> str:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return "" if value is None or isinstance(value, list | dict) else tidy(str(value))
