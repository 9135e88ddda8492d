"""Labels from tables that name the pictures, or that have a row for each in order."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field

from ....pictures.open import SUFFIXES
from ...dataset import TRAIN, VALIDATION
from ...names import tidy
from ..entries import suffix
from ..parts import named_part
from .labelling import Labelling, code
from .sheets import Sheet, could_be_labels, is_named_as_labels, label_columns, parts_in

Matches = list[int | None]
"""The picture that each row is about."""


@dataclass
class Keyed:
    """What the tables say of the pictures. Columns of one name make one labelling."""

    parts: list[int | None]
    columns: dict[str, dict[int, str | None]] = field(default_factory=dict)
    sources: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    """Each column's description, and the files that have it."""
    widths: dict[str, int] = field(default_factory=dict)
    part_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    conflicts: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """The pictures to which a column gives several labels."""

    def add(self, column: Labelling, matches: Matches, sheet: Sheet) -> None:
        key, width = column.key.lower(), len(sheet.rows[0])
        if key.isdecimal() and self.widths.setdefault(key, width) != width:
            key += f"/{width}"  # without names, only tables of one form have the same columns
        earlier = self.columns.get(key, {})
        pairs = zip(matches, column.labels, strict=True)
        if 2 * sum(n is not None and earlier.get(n, own) != own for n, own in pairs) > len(matches):
            key = sheet.entry.name  # another set of labels for the same pictures
        self.sources.setdefault(key, (column.source, []))[1].append(sheet.entry.name)
        labels = self.columns.setdefault(key, {})
        for picture, label in zip(matches, column.labels, strict=True):
            if picture is not None and label and labels.setdefault(picture, label) != label:
                self.conflicts[key].add(picture)

    def labellings(self) -> list[Labelling]:
        found = []
        for key, labels in self.columns.items():
            what, files = self.sources[key]
            where = ", ".join(files[:3]) + f" and {len(files) - 3:,} more" * (len(files) > 3)
            clashes = self.conflicts[key]
            own = [None if n in clashes else labels.get(n) for n in range(len(self.parts))]
            found.append(Labelling(key, f"{what} of {where}", own))
        return found


def read_keyed(sheets: list[Sheet], names: list[str], parts: list[int | None]) -> Keyed:
    keyed, index = Keyed(list(parts)), _Index(names if sheets else [], parts)
    for sheet in sheets:
        if not sheet.is_made_up:
            _add(sheet, index, keyed)
    return keyed


def _add(sheet: Sheet, index: "_Index", keyed: Keyed) -> None:
    name, width = sheet.entry.name, range(len(sheet.rows[0]))
    probe = sheet.rows[:: -(-len(sheet.rows) // 500)]
    found = [len(set(index.match(name, [row[c] for row in probe])) - {None}) for c in width]
    key = max(width, key=lambda c: (found[c], suffix(probe[-1][c]) in SUFFIXES))
    keys = [row[key] for row in sheet.rows]
    matches = index.match(name, keys)
    named_files = suffix(keys[-1]) in SUFFIXES or len(set(keys)) >= 0.9 * len(keys)
    hits = len(set(matches) - {None})
    if hits > 1 and named_files and 2 * hits >= min(len(set(keys)), len(index.scope(name))):
        top = next(n for n, picture in enumerate(matches) if picture is not None)
        above = [row for row in sheet.rows[:top] if suffix(row[key]) not in SUFFIXES]
        above = [row for row in above[:5] if not re.search(r"\d\d|^\d", row[key])]
        # Of a header, a row of groups and a row of units, the header has the most different names.
        header = sheet.header or max(above, key=lambda row: len(set(row) - {""}), default=[])
        rows = [
            row for row, picture in zip(sheet.rows, matches, strict=True) if picture is not None
        ]
        if absent := len(matches) - len(rows) - len(above):
            keyed.notes.append(f"{name} names pictures that are not here: {absent:,} of its rows.")
        matches = [picture for picture in matches if picture is not None]
        titles, columns = Sheet(sheet.entry, rows, header).headed(False)
        numbered = columns[key][-1].isdecimal()
        del titles[key], columns[key]
        if numbered and hits < len(index.scope(name)) and not any(map(_sorts, columns)):
            return  # 0 cat, 1 dog: it names classes, and not 0.png and 1.png
    else:
        titles, columns = sheet.headed()
        if not (matches := index.in_order(name, len(columns[0]))):
            return
    labellings = label_columns(titles, columns)
    parts = next(
        filter(None, map(parts_in, labellings)), [named_part(sheet.entry.base)] * len(matches)
    )
    for picture, part in zip(matches, parts, strict=True):
        if picture is not None and part is not None and index.parts[picture] in (None, TRAIN):
            keyed.parts[picture] = max(part, keyed.parts[picture] or TRAIN)
    if any(part is not None for part in parts):
        keyed.part_files.append(name)
    for labelling in labellings:
        if could_be_labels(labelling) or is_named_as_labels(labelling) or labelling.key.isdecimal():
            keyed.add(labelling, matches, sheet)


def _sorts(column: list[str]) -> bool:
    return 2 * len(set(column)) <= len(column)


class _Index:
    """Finds a picture from its path, its name with or without a suffix, or its number.

    `names` are in order.
    """

    def __init__(self, names: list[str], parts: list[int | None]) -> None:
        self.names, self.parts = names, parts
        self.scopes: dict[tuple[range, int | None], list[int]] = {}
        self.paths = list(map(_path, names))
        self.by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
        prefixes = {re.sub(r"\d+$", "", path[-1]) for path in self.paths}
        for n, path in enumerate(self.paths):
            for start in range(len(path)):
                self.by_ending[path[start:]].append(n)
            if len(prefixes) <= 3 and (number := re.search(r"(?<=\D)\d+$", path[-1])):
                self.by_ending[code(number[0]),].append(n)

    def scope(self, table: str) -> list[int]:
        """The pictures that this table may be about."""
        folder = table[: table.rfind("/") + 1]
        span = range(
            bisect_left(self.names, folder), bisect_left(self.names, folder + "\U0010ffff")
        )
        key = (span or range(len(self.names)), named_part(table))
        if key not in self.scopes:
            self.scopes[key] = self._nearest(table, list(key[0]))
        return self.scopes[key]

    def match(self, table: str, keys: list[str]) -> Matches:
        matches: Matches = []
        for path in map(_path, keys):
            endings = (self.by_ending.get(path[start:]) for start in range(len(path)))
            found = next(filter(None, endings), [])
            found = self._nearest(table, found) if 1 < len(found) <= 100 else found
            wanted = named_part(table)
            # test.csv does not speak of train/7.png, even if test/7.png is absent.
            fits = len(found) == 1 and (
                not path[0].isdecimal() or wanted is None or self._may_be(found[0], wanted)
            )
            matches.append(found[0] if fits else None)
        return matches

    def in_order(self, table: str, rows: int) -> Matches:
        """Only pictures numbered without gaps have an order that can be relied on."""
        scope = self.scope(table)
        numbers = [re.search(r"\d{1,9}$", self.paths[n][-1]) for n in scope[: rows + 1]]
        order = {int(found[0]): n for found, n in zip(numbers, scope, strict=False) if found}
        whole = len(order) == len(scope) == rows and rows and max(order) - min(order) == rows - 1
        return [order[number] for number in sorted(order)] if whole else []

    def _may_be(self, picture: int, wanted: int) -> bool:
        own = self.parts[picture]
        return own in (None, wanted) or (own, wanted) == (TRAIN, VALIDATION)

    def _nearest(self, table: str, found: list[int]) -> list[int]:
        folder, part = table[: table.rfind("/") + 1], named_part(table) or TRAIN
        found = [n for n in found if self.names[n].startswith(folder)] or found
        return [n for n in found if (self.parts[n] or TRAIN) == part] or found


def _path(name: str) -> tuple[str, ...]:
    name = name[: name.rfind(".")] if suffix(name) in SUFFIXES else name
    *folders, last = re.split(r"[/\\]+", tidy(name).lower())
    return (*folders, code(last))
