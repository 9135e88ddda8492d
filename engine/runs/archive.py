"""A whole run as one file, to open on another computer. docs/export.md gives its limits.

It is a zip of JSON, text and .npy files. Nothing in it is trusted: its members are looked up by
the names that a run should have, checked, and written afresh into a new folder.
"""

import io
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from pydantic import ValidationError

from ..errors import GlassnetError
from ..nn.layer import Array, Shape
from ..system.files import FORMAT, Stored, Versioned, write_json
from ..training.model import weights_digest
from ..training.presets import PRESETS
from ..training.progress import Progress, State
from ..training.trainer import update_rule
from . import archive_checks
from .archive_checks import UnsoundError, require
from .run import CURVE, LONGEST_NAME, Record, Run
from .state import write_state
from .store import new_folder, new_run

SUFFIX = ".glassnet"
MOST_BYTES = 1_000_000_000
"""When unpacked."""
MOST_TEXT_BYTES, MOST_DIRECTORY_BYTES = 1_000_000, 30_000
MOST_RECORD_BYTES = 20_000_000
"""Room for the most classes, with the longest names."""
MOST_POINTS = MOST_EXAMPLES = 1_000_000
EXAMPLES = ("extra", "taught")
Content = Record | State | bytes | dict[str, Any]


def check_can_pack(run: Run) -> None:
    """Raises with the reason, where that is quick to see."""
    if run.state().active:
        raise GlassnetError(f'"{run.name}" is still training. Pause it, or wait until it ends.')
    run.model()
    with _faults(f'"{run.name}" cannot be saved as a run file'):
        archive_checks.check_record(run.record)
        stored = sum(path.stat().st_size for path in run.folder.rglob("*.npz"))
        require(stored <= MOST_BYTES, "it holds more than 1 GB")


def pack(run: Run) -> bytes:
    """The file is read back as importing would read it: better to fail now than once handed in."""
    check_can_pack(run)
    record, state, saved = run.record, run.state(), run.checkpoint()
    arrays = {"curve": run.curve()}
    stems = [f"weights/{step}" for step in run.snapshots()]
    stems += ["checkpoint", "start", "frozen", *EXAMPLES]
    for stem in stems:
        if (path := run.folder / f"{stem}.npz").exists():
            arrays |= {f"{stem}/{name}": array for name, array in run.arrays(path).items()}
    arrays.pop("checkpoint/progress", None)
    arrays |= {name: a.astype("<i4") for name, a in arrays.items() if name.endswith("labels")}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("name.txt", run.name)
        for name, value in {"run": record, "state": state, "checkpoint": saved}.items():
            if value:
                archive.writestr(f"{name}.json", value.model_dump_json(indent=1))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(
                    member, np.ascontiguousarray(array), (1, 0), allow_pickle=False
                )
    with _faults(f'"{run.name}" cannot be saved as a run file'), _open(file) as archive:
        for _ in _contents(Reader(archive)):
            pass
    return file.getvalue()


def unpack(file: IO[bytes], source: str, prefix: str = "") -> Run:
    """Stores the file as a new run. `source` names it in errors; `prefix` goes before its name."""
    folder = new_folder()
    with _faults(f"{source} cannot be imported"), _open(file) as archive:
        reader = Reader(archive)
        if reader.json("run.json", Versioned).format > FORMAT:
            raise GlassnetError(f"{source} comes from a newer Glassnet. Upgrade to open it.")
        name = prefix + reader.text("name.txt").decode(errors="replace")
        with new_run(folder, _printable(name)) as run:
            for part, content in _contents(reader):
                _write(run, part, content)
    return Run(folder)


def _write(run: Run, name: str, content: Content) -> None:
    path = run.folder / name
    if isinstance(content, State):
        write_state(run, content)
    elif isinstance(content, Record):
        write_json(path, content)
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        (np.savez_compressed if path.stem in EXAMPLES else np.savez)(path, **content)


@contextmanager
def _faults(verdict: str) -> Iterator[None]:
    try:
        yield
    except UnsoundError as error:
        raise GlassnetError(f"{verdict}: {error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError):
        raise GlassnetError(f"{verdict}: it is damaged.") from None


def _open(file: IO[bytes]) -> zipfile.ZipFile:
    """Looks at the zip's last record first, as listing millions of members would take minutes."""
    file.seek(max(file.seek(0, os.SEEK_END) - 42, 0))
    tail = file.read()
    ends_well = len(tail) == 42 and tail[20:24] == b"PK\5\6" and tail[:4] != b"PK\6\7"
    require(ends_well, "it is not a Glassnet run file, or it is cut short")
    require(struct.unpack("<I", tail[32:36])[0] <= MOST_DIRECTORY_BYTES, "it has too many parts")
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    require("run.json" in archive.namelist(), "it is not a Glassnet run file")
    require(sum(member.file_size for member in members) <= MOST_BYTES, "it holds more than 1 GB")
    for member in members:
        plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        require(plain and not member.flag_bits & 1, "it is encrypted, or packed in an unusual way")
        require(member.header_offset >= 0, "it is damaged")
    return archive


class Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.names = archive, set(archive.namelist())

    def text(self, name: str) -> bytes:
        most = MOST_RECORD_BYTES if name == "run.json" else MOST_TEXT_BYTES
        with self._member(name) as member:
            text = member.read(most + 1)
        require(len(text) <= most, f"{name} is too long")
        return text

    def json(self, name: str, kind: type[Stored]) -> Stored:
        try:
            return kind.model_validate_json(self.text(name))
        except ValidationError:
            raise UnsoundError(f"{name} is not readable") from None

    def array(self, name: str, dtype: np.typing.DTypeLike, shape: Shape, rows: int = 0) -> Array:
        """Of just this type and shape. With `rows`, a list of up to that many such."""
        with self._member(f"{name}.npy") as member:
            try:
                version = np.lib.format.read_magic(member)
                found, by_column, its_type = np.lib.format.read_array_header_1_0(member)
            except (ValueError, SyntaxError, TypeError, TokenError, RecursionError, MemoryError):
                raise UnsoundError(f"{name} is not an array") from None
            if rows and found and 0 <= found[0] <= rows:
                shape = (int(found[0]), *shape)
            elif rows:
                shape = (0, *shape)
            fits = (version, found, by_column, its_type) == ((1, 0), shape, False, np.dtype(dtype))
            require(fits, f"{name} has the wrong size or type")
            size = prod(shape) * its_type.itemsize
            data = member.read(min(size, MOST_BYTES) + 1)
        require(len(data) == size, f"{name} has the wrong length")
        return np.frombuffer(data, dtype).reshape(shape)

    def weights(self, stem: str, size: int) -> Array:
        weights = self.array(f"{stem}/weights", "<f4", (size,))
        require(np.isfinite(weights).all(), "some of its weights are not numbers")
        return weights

    def _member(self, name: str) -> IO[bytes]:
        require(name in self.names, f"{name} is missing")
        return self.archive.open(name)


def _contents(reader: Reader) -> Iterator[tuple[str, Content]]:
    """Each file of the run's folder, once it has been checked."""
    record, state = reader.json("run.json", Record), reader.json("state.json", State)
    network, config = archive_checks.check_record(record), record.config
    found = (re.fullmatch(r"weights/(0|[1-9][0-9]{0,11})/weights\.npy", n) for n in reader.names)
    steps = {int(match[1]) for match in found if match}
    archive_checks.check_state(state, steps)

    config = config if config.preset in PRESETS else config.replace(preset="")
    yield "run.json", record.model_copy(update={"config": config, "group": ""})
    ownerless = {"status": "interrupted"} if state.active else {}
    yield "state.json", state.model_copy(update={"features_done": None, **ownerless})
    curve = reader.array("curve", CURVE, (), MOST_POINTS)
    archive_checks.check_curve(curve)
    yield "curve.bin", curve.tobytes()

    frozen = np.empty(0, np.float32)
    if "frozen/weights.npy" in reader.names:
        frozen = reader.weights("frozen", network.size - network.unfrozen)
        yield "frozen.npz", {"weights": frozen}
    for step in steps:
        weights = reader.weights(f"weights/{step}", network.size - len(frozen))
        updates = reader.array(f"weights/{step}/updates", "<f4", (len(network.layers),))
        yield f"weights/{step}.npz", {"weights": weights, "updates": np.nan_to_num(updates)}
        if step == state.model_step:
            archive_checks.check_predicts(record, weights := np.concatenate([weights, frozen]))
            digest = weights_digest(weights)
            honest = state.weights_digest == digest or state.status in archive_checks.UNSEALED
            require(honest, "its weights do not match their digest")

    saved = reader.json("checkpoint.json", Progress)
    archive_checks.check_progress(saved, steps)
    require(saved.step in steps, "the weights of its checkpoint are missing")
    moment_count = update_rule(config, network).optimizer.moment_count
    moments = reader.array("checkpoint/moments", "<f4", (moment_count, network.trainable))
    text = np.frombuffer(saved.model_dump_json().encode(), np.uint8)
    yield "checkpoint.npz", {"moments": moments, "progress": text}

    if "start/weights.npy" in reader.names:
        yield "start.npz", {"weights": reader.weights("start", network.size)}
    for stem in EXAMPLES:
        if f"{stem}/images.npy" in reader.names:
            images = reader.array(f"{stem}/images", "u1", record.dataset.shape, MOST_EXAMPLES)
            labels = reader.array(f"{stem}/labels", "<i4", (len(images),))
            require(((labels >= 0) & (labels < network.classes)).all(), "a label is no class")
            yield f"{stem}.npz", {"images": images, "labels": labels}


def _printable(given: str) -> str:
    printable = "".join(mark if mark.isprintable() else " " for mark in given[:1000])
    return " ".join(printable.split())[:LONGEST_NAME].strip() or "imported"
