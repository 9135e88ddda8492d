"""The files inside zips and tars. Nothing is ever written under a name that an archive gives."""

import bz2
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, cast

from ...errors import GlassnetError
from . import limits
from .entries import Entry, blaming

ARCHIVE = re.compile(r"\.(zip|tm|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
"""A Teachable Machine project, .tm, is a zip."""


def unpack(entry: Entry, encoding: str, stack: ExitStack, prefix: str = "") -> list[Entry]:
    """The entries can be read, from several threads too, until `stack` closes."""
    if "/".encode(encoding) != b"/":  # a table may be in UTF-16, but names never are
        encoding = "utf-8"
    if entry.suffix in (".zip", ".tm", ".npz"):
        return _unzip(entry, encoding, stack, prefix)
    with blaming(entry.name, Exception):
        return spool(_tar_members(entry, encoding, prefix), stack)


def spool(files: Iterable[tuple[str, IO[bytes]]], stack: ExitStack) -> list[Entry]:
    """Copies files that come as a stream into one temporary zip, to be read in any order."""
    scratch, names = stack.enter_context(tempfile.TemporaryFile()), []  # noqa: SIM115
    with zipfile.ZipFile(scratch, "w") as archive:
        for number, (name, file) in enumerate(files):
            limits.check(number + 1, limits.MOST_FILES, "files")
            with archive.open(str(number), "w", force_zip64=True) as copy:
                shutil.copyfileobj(file, copy)
            names.append(name)
    archive = stack.enter_context(zipfile.ZipFile(scratch))
    return [
        Entry(name, member.file_size, partial(archive.open, member))
        for name, member in zip(names, archive.infolist(), strict=True)
    ]


def _unzip(entry: Entry, encoding: str, stack: ExitStack, prefix: str) -> list[Entry]:
    limits.check(entry.size, limits.MOST_BYTES, "bytes")
    with blaming(entry.name, Exception):  # zipfile has many kinds of error for a broken index
        file = stack.enter_context(entry.opener())
        if isinstance(file, zipfile.ZipExtFile):  # where each seek would unpack it from the start
            packed, file = file, stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(packed, file)
        if not zipfile.is_zipfile(file):
            entry.check_kind()
        archive = stack.enter_context(zipfile.ZipFile(file))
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
        if not name.endswith(("/", "\\")):
            opener = partial(archive.open, member)
            entries.append(Entry(prefix + _relative(name), member.file_size, opener))
    return entries


def _tar_members(entry: Entry, encoding: str, prefix: str) -> Iterator[tuple[str, IO[bytes]]]:
    head = entry.head()
    unpacker = bz2.open if head[:3] == b"BZh" else lzma.open if head[1:5] == b"7zXZ" else None
    if not unpacker:
        entry.check_kind()
    with entry.open() as file:
        stream = cast(IO[bytes], _Metered(unpacker(file) if unpacker else file, entry.size))
        total = 0
        with tarfile.open(fileobj=stream, mode="r|", encoding=encoding, errors="replace") as tar:
            for member in tar:
                limits.check_unpacked(total := total + member.size, entry.size)
                if member.issym() or member.islnk():
                    raise GlassnetError(
                        f"{entry.name} holds links, such as {member.name[:100]}. "
                        "Unpack it, and import the folder."
                    )
                if member.isfile() and (content := tar.extractfile(member)):
                    yield prefix + _relative(member.name), content
            if cast(_Metered, stream).done < tar.offset + tarfile.BLOCKSIZE:
                raise EOFError  # tarfile takes a cut between two files for the end
        while stream.read(1 << 20):  # reaching the end verifies a checksum
            pass


class _Metered:
    """A stream that stops at the limit on unpacking, even inside one of tar's own headers."""

    def __init__(self, file: IO[bytes] | bz2.BZ2File | lzma.LZMAFile, packed: int) -> None:
        self.file, self.packed, self.done = file, packed, 0

    def read(self, size: int) -> bytes:
        data = self.file.read(size)
        self.done += len(data)
        limits.check_unpacked(self.done, self.packed)
        return data


def _relative(name: str) -> str:
    return "/".join(step for step in re.split(r"[/\\]", name) if step.strip("."))
