"""IDX files, gzipped or not: one of pictures and one of labels, for each part."""

import re
from pathlib import Path
from typing import IO

from ...idx import is_idx, read_header
from ..collector import Collector
from ..entries import Entry, Upload
from ..parts import words
from .pairs import Header, peek, read_pairs


def claims(entry: Entry) -> bool:
    if {"idx", "ubyte"} & set(words(entry.name.rpartition("/")[2])):
        return entry.suffix not in (".txt", ".md", ".py", ".csv", ".png")
    if entry.suffix not in ("", ".bin", ".dat"):
        return False
    return is_idx(entry.head()[:4])


def read(entries: list[Entry], collector: Collector) -> None:
    read_pairs([peek(entry, _header) for entry in entries], collector)


def partners(item: Path | Upload) -> list[Path]:
    """The labels and the mapping that lie beside a file of IDX pictures, under matching names."""
    if not isinstance(item, Path) or not re.search("images.idx3", item.name):
        return []
    labels = item.with_name(re.sub("images(.)idx3", r"labels\1idx1", item.name))
    mapping = item.with_name(re.sub("(train|test).images.idx3.*", "mapping.txt", item.name))
    return [path for path in (labels, mapping) if path != item and path.is_file()]


def _header(file: IO[bytes], name: str) -> Header:
    return *read_header(file, name), False
