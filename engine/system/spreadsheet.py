"""Writing CSV in which no text is a formula."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

NUMBER = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")


def write_csv(file: TextIO, lines: Iterable[Iterable[object]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_cell, line) for line in lines)


def _cell(value: object) -> object:
    formula = isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@")
    return f"'{value}" if formula and not NUMBER.fullmatch(str(value)) else value
