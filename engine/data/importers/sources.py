"""Folders, zips, single files and uploads, all as one flat list of files. Nothing is extracted."""

import gzip
import io
import lzma
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

from ...errors import GlassnetError
from ..dataset import TEST, TRAIN, VALIDATION
from . import limits

Upload = tuple[str, bytes]
"""A file's name, perhaps with folders, and what is in it."""
Given = Path | str | Iterable[Path | str | Upload]
STRAYS = ("__macosx", "thumbs.db", "desktop.ini")
PART_WORDS = {
    **dict.fromkeys(("train", "training", "trainset", "trainingset"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validationset"), VALIDATION),
    **dict.fromkeys(("test", "testing", "testset", "t10k"), TEST),
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError, OSError)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    """With / between its folders."""
    size: int
    opener: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return suffix(self.name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Unpacks gzip on the way."""
        with _blaming(self.name, Exception):
            raw = self.opener()
        with _blaming(self.name, *_DAMAGE), raw:
            packed = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw, mode="rb")) if packed else raw


def suffix(name: str) -> str:
    """In lower case, and looking through .gz."""
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


def words(name: str) -> list[str]:
    return re.findall(r"t10k|[^\W\d_]+|\d+", name.lower())


def named_part(name: str) -> int | None:
    """The part that a name such as mnist_test.csv speaks of."""
    return next((PART_WORDS[word] for word in reversed(words(name)) if word in PART_WORDS), None)


def paths_and_uploads(given: Given) -> list[Path | Upload]:
    items = [given] if isinstance(given, Path | str) else given
    return [item if isinstance(item, tuple) else Path(item).expanduser() for item in items]


def gather(items: list[Path | Upload], encoding: str, stack: ExitStack) -> list[Entry]:
    """Every file but hidden ones, in order of name. Zips stay open until `stack` closes."""
    entries: list[Entry] = []
    for item in items:
        if isinstance(item, Path) and item.is_dir():
            entries += _walk(item, f"{item.name}/" * (len(items) > 1))
        elif (entry := single(item)).suffix == ".zip" and _is_wanted(entry):
            entries += unzip(entry, encoding, stack, f"{entry.name[:-4]}/" * (len(items) > 1))
        else:
            entries.append(entry)
    limits.check(len(entries), limits.MOST_FILES, "files")
    limits.check(sum(entry.size for entry in entries), limits.MOST_BYTES, "bytes")
    return sorted(filter(_is_wanted, entries), key=lambda entry: entry.name)


def single(item: Path | Upload, name: str = "") -> Entry:
    if isinstance(item, tuple):
        return Entry(item[0], len(item[1]), partial(io.BytesIO, item[1]))
    if not item.is_file():
        raise GlassnetError(f"{item} {'is not a file' if item.exists() else 'does not exist'}.")
    name = os.fsencode(name or item.name).decode(errors="replace")
    return Entry(name, item.stat().st_size, partial(_open, str(item)))


def unzip(entry: Entry, encoding: str, stack: ExitStack, prefix: str = "") -> list[Entry]:
    limits.check(entry.size, limits.MOST_BYTES, "bytes")
    with _blaming(entry.name, Exception):  # zipfile has many kinds of error for a broken index
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(entry.opener())))
    members = archive.infolist()
    limits.check(len(members), limits.MOST_FILES, "files")
    limits.check_unpacked(sum(member.file_size for member in members), entry.size)
    entries = []
    for member in members:
        if member.flag_bits & 1:
            raise GlassnetError(f"{entry.name} has a password. Unpack it, and import the folder.")
        name = member.orig_filename
        if not member.flag_bits & 0x800:  # not marked as UTF-8, so zipfile assumed CP437
            name = name.encode("cp437").decode(encoding, "replace")
        if not (name := name.replace("\\", "/")).endswith("/"):
            name = "/".join(step for step in name.split("/") if step.strip("."))
            entries.append(Entry(prefix + name, member.file_size, partial(archive.open, member)))
    return entries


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


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")


def _is_wanted(entry: Entry) -> bool:
    return not any(map(_is_stray, entry.name.split("/")))


def _is_stray(name: str) -> bool:
    return name.startswith(".") or name.lower() in STRAYS


@contextmanager
def _blaming(name: str, *kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except NotImplementedError:
        raise GlassnetError(f"{name} is packed in an unusual way. Unpack it first.") from None
    except kinds as error:
        if isinstance(error, OSError) and error.filename:
            raise GlassnetError(f"{name} cannot be opened: {error.strerror}.") from None
        raise GlassnetError(f"{name} is damaged or cut short.") from None
