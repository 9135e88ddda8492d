"""IDX files, gzipped or not: one of pictures and one of labels, for each part."""

import re
from pathlib import Path
from typing import IO

from ..idx import is_idx, read_header
from .arrays import Header, peek, read_pairs
from .collector import Haul
from .sources import Entry, Upload, words


def claims(entry: Entry) -> bool:
    if {"idx", "ubyte"} & set(words(entry.name.rpartition("/")[2])):
        return entry.suffix not in (".txt", ".md", ".py", ".csv", ".png")
    if entry.suffix not in ("", ".bin", ".dat"):
        return False
    with entry.open() as file:
        return is_idx(file.read(4))


def read(entries: list[Entry], haul: Haul) -> None:
    read_pairs([peek(entry, _header) for entry in entries], haul)


def partners(item: Path | Upload) -> list[Path]:
    """The labels that lie beside a file of IDX pictures, under the matching name."""
    if not isinstance(item, Path) or not re.search("images.idx3", item.name):
        return []
    labels = item.with_name(re.sub("images(.)idx3", r"labels\1idx1", item.name))
    return [labels] if labels.is_file() else []


def _header(file: IO[bytes], name: str) -> Header:
    return *read_header(file, name), False
