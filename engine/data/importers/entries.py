"""One file to import, wherever it lies, and what kind of file it is."""

import errno
import gzip
import io
import lzma
import os
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

from ...errors import GlassnetError
from ...pictures.open import HEAD, SUFFIXES, other_file

Upload = tuple[str, bytes]
"""A file's name, perhaps with folders, and what is in it."""
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
PROSE_SUFFIXES = (".md", ".rst", ".py", ".ipynb", ".m", ".sh", ".xml", ".yaml", ".yml", ".toml")
PROSE_NAMES = ("readme", "license", "licence", "copying", "citation", "changelog")
AS_ARRAYS = "Save its arrays as an .npz, with x_train and y_train"
UNREAD = {
    rb"MATLAB": f"a MATLAB file, which Glassnet does not read. {AS_ARRAYS}",
    rb"\x89HDF": f"an HDF5 file, which Glassnet does not read. {AS_ARRAYS}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which could run code if it were opened. {AS_ARRAYS}",
    rb"7z\xbc\xaf|Rar!|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "packed in a way that Glassnet does "
    "not read. Unpack it first",
    rb"[-+\d.]+ \d+:[-\d.]+ \d+:": "in LIBSVM's sparse format. Save it as CSV",
    rb"ARROW1|\xff{4}..\0\0": "an Arrow file, which Glassnet does not read. Save it as Parquet",
    rb"\xd0\xcf\x11\xe0|PK.*(\[Content_Types]|xl/|docProps/|opendocument)": "an office document. "
    "Save its table as CSV",
}
"""Other kinds of file that datasets come as, by how they begin."""
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError),
)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    """With / between its folders."""
    size: int
    opener: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return suffix(self.name)

    @property
    def base(self) -> str:
        """The name without its folders."""
        return self.name.rpartition("/")[2]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Unpacks gzip on the way."""
        with blaming(self.name, Exception):
            raw = self.opener()
        with blaming(self.name, *DAMAGE), raw:
            packed = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw, mode="rb")) if packed else raw

    def head(self) -> bytes:
        with self.open() as file:
            return file.read(HEAD)

    def unread_kind(self) -> str | None:
        """What it is and what to do about it, if it is a kind of file that cannot be imported."""
        head = self.head()
        known = (what for start, what in UNREAD.items() if re.match(start, head, re.DOTALL))
        return other_file(head) or next(known, None)

    def check_kind(self) -> None:
        if what := self.unread_kind():
            raise GlassnetError(f"{self.name} is {what}.")

    def is_text(self) -> bool:
        """Whether it may be a table, whatever its suffix."""
        if self.base.lower().startswith(PROSE_NAMES):
            return False
        if self.suffix in TABLE_SUFFIXES:
            return True
        if self.suffix in SUFFIXES + PROSE_SUFFIXES or self.unread_kind():
            return False
        head = self.head()
        return head[:2] in (b"\xff\xfe", b"\xfe\xff") or not re.search(rb"[\0-\x08]|\A\Z", head)


def suffix(name: str) -> str:
    """In lower case, and looking through .gz."""
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


def single(item: Path | Upload, name: str = "") -> Entry:
    if isinstance(item, tuple):
        return Entry(item[0], len(item[1]), partial(io.BytesIO, item[1]))
    if not item.is_file():
        raise GlassnetError(f"{item} {'is not a file' if item.exists() else 'does not exist'}.")
    name = os.fsencode(name or item.name).decode(errors="replace")
    return Entry(name, item.stat().st_size, partial(_open, str(item)))


@contextmanager
def blaming(name: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turns these kinds of error into one that says what is wrong with the file."""
    try:
        yield
    except (GlassnetError, MemoryError):
        raise
    except NotImplementedError:
        raise GlassnetError(f"{name} is packed in an unusual way. Unpack it first.") from None
    except kinds as error:
        if isinstance(error, OSError) and (error.filename or error.errno == errno.ENOSPC):
            raise GlassnetError(f"{name} cannot be opened: {error.strerror}.") from None
        raise GlassnetError(f"{name} is damaged or cut short.") from None


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")
