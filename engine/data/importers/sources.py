"""Folders, archives, single files and uploads, all as one flat list of files."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from ...errors import GlassnetError
from . import limits
from .archives import ARCHIVE, unpack
from .collector import Collector
from .entries import Entry, Upload, single

Given = Path | str | Iterable[Path | str | Upload]
STRAYS = ("__macosx", "thumbs.db", "desktop.ini")
DEPTH = 2
"""A download may be a zip that holds train.zip and test.zip."""


def paths_and_uploads(given: Given) -> list[Path | Upload]:
    items = [given] if isinstance(given, Path | str) else given
    return [item if isinstance(item, tuple) else Path(item).expanduser() for item in items]


def gather(items: list[Path | Upload], collector: Collector, stack: ExitStack) -> list[Entry]:
    """Every file but hidden ones, in order of name. Archives stay open until `stack` closes."""
    entries: list[Entry] = []
    for item in items:
        if isinstance(item, Path) and item.is_dir():
            entries += _walk(item, f"{item.name}/" * (len(items) > 1))
        else:
            entries.append(single(item))
    entries = list(filter(_is_wanted, entries))
    limits.check(packed := sum(entry.size for entry in entries), limits.MOST_BYTES, "bytes")
    for _ in range(DEPTH):
        entries = _unpacked(entries, packed, collector, stack)
    limits.check(len(entries), limits.MOST_FILES, "files")
    return sorted(entries, key=lambda entry: entry.name)


def _unpacked(
    entries: list[Entry], packed: int, collector: Collector, stack: ExitStack
) -> list[Entry]:
    """Each archive gives way to a folder of its name."""
    files = [entry for entry in entries if not ARCHIVE.search(entry.name)]
    loose, total = {(file.base, file.size) for file in files}, sum(file.size for file in files)
    for entry in entries:
        if ARCHIVE.search(entry.name):
            prefix = f"{ARCHIVE.sub('', entry.name)}/" * (len(entries) > 1)
            inside = unpack(entry, collector.options.encoding, stack, prefix)
            inside = list(filter(_is_wanted, inside))
            if inside and all((file.base, file.size) in loose for file in inside):
                collector.skipped.append((entry.name, "Its files lie unpacked beside it."))
                continue
            files += inside
            limits.check(len(files), limits.MOST_FILES, "files")
            limits.check_unpacked(total := total + sum(file.size for file in inside), packed)
    return files


def _walk(root: Path, prefix: str) -> list[Entry]:
    entries: list[Entry] = []
    seen = set()

    def refuse(error: OSError) -> None:
        raise GlassnetError(f"{error.filename} cannot be opened: {error.strerror}.")

    for place, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(place)
        again = real in seen  # a link may lead in a circle
        seen.add(real)
        folders[:] = [] if again else sorted(name for name in folders if not _is_stray(name))
        limits.check(len(entries) + len(files) + len(seen), limits.MOST_FILES, "files")
        inside = "".join(f"{step}/" for step in Path(place).relative_to(root).parts)
        for name in [] if again else files:
            if (path := Path(place, name)).is_file():
                entries.append(single(path, prefix + inside + name))
    return entries


def _is_wanted(entry: Entry) -> bool:
    return not any(map(_is_stray, entry.name.split("/")))


def _is_stray(name: str) -> bool:
    return name.startswith(".") or name.lower() in STRAYS
