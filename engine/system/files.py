"""Where Glassnet keeps things, and writing them so that a crash never leaves half a file."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar

from platformdirs import user_data_path
from pydantic import BaseModel, ValidationError

from ..errors import GlassnetError

FORMAT = 2
"""The version of stored runs and datasets."""
RETRIES = 100 if os.name == "nt" else 0
Stored = TypeVar("Stored", bound=BaseModel)
Result = TypeVar("Result")


class Versioned(BaseModel, frozen=True):
    format: int = FORMAT


def home() -> Path:
    chosen = os.environ.get("GLASSNET_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("glassnet", False)


def keep_standard_output() -> TextIO:
    """Standard output for the caller alone. All else that prints, children too, goes to error."""
    sys.stdout.flush()
    kept = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return kept


def _scratch(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.part")


@contextmanager
def atomic_file(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that replaces `path` once whole. A durable one also survives a power cut."""
    scratch = _scratch(path)
    try:
        with scratch.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        rename(scratch, path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        if scratch.exists():
            scratch.unlink()


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A hidden folder that becomes `path`, which must be new, once whole."""
    scratch = _scratch(path)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        rename(scratch, path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def remove_folder(path: Path) -> None:
    """Readers see the whole folder or none of it."""
    scratch = _scratch(path)
    rename(path, scratch)
    shutil.rmtree(scratch, ignore_errors=True)


def rename(source: Path, target: Path) -> None:
    patiently(lambda: os.replace(source, target))


def remove(path: Path) -> None:
    """Removing twice is harmless."""
    patiently(lambda: path.unlink(missing_ok=True))


def patiently(action: Callable[[], Result]) -> Result:
    """Windows refuses to replace or remove a file being read, and to read one being replaced."""
    for _ in range(RETRIES):
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def next_name(prefix: str, earlier: Iterable[str]) -> str:
    """A unique name that sorts after the earlier ones, however coarse the clock is."""
    digits = (name.removeprefix(f"{prefix}-")[:20] for name in earlier)
    last = max((int(number) for number in digits if number.isdecimal()), default=0)
    return f"{prefix}-{max(time.time_ns(), last + 1):020}{secrets.randbelow(10**9):09}"


def write_json(path: Path, value: BaseModel, *, durable: bool = True) -> None:
    with atomic_file(path, durable=durable) as file:
        file.write(value.model_dump_json(indent=1).encode())


def read_json(path: Path, kind: type[Stored], what: str) -> Stored:
    """The frozen value in a file. `what` names its owner in errors: "Run 12"."""
    try:
        value = _parse(patiently(path.read_bytes), kind)
    except OSError as error:
        raise GlassnetError(f"{what} cannot be opened: {path.name}: {error.strerror}.") from None
    except ValidationError:
        raise GlassnetError(f"{what} is damaged: {path.name} is not readable.") from None
    if not isinstance(value, kind):
        raise GlassnetError(f"{what} comes from a newer Glassnet. Upgrade to open it.")
    return value


@lru_cache(4096)
def _parse(text: bytes, kind: type[BaseModel]) -> BaseModel | None:
    if issubclass(kind, Versioned) and Versioned.model_validate_json(text).format > FORMAT:
        return None
    return kind.model_validate_json(text)
