"""A whole run as one file, to open on another computer. docs/compare.md gives its limits.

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
from typing import IO

import numpy as np
from pydantic import ValidationError

from ..errors import GlassnetError
from ..nn.layer import Array, Shape
from ..system.files import FORMAT, Stored, Versioned, atomic_folder, write_json
from ..training.model import weights_digest
from ..training.presets import PRESETS
from ..training.progress import Progress, State
from ..training.trainer import update_rule
from . import archive_checks
from .archive_checks import UnsoundError, require
from .checkpoints import last_checkpoint
from .run import CURVE, LONGEST_NAME, Record, Run
from .store import all_runs, new_folder

SUFFIX = ".glassnet"
MOST_BYTES = 1_000_000_000
"""When unpacked."""
MOST_TEXT_BYTES, MOST_DIRECTORY_BYTES = 1_000_000, 30_000
MOST_POINTS = MOST_EXAMPLES = 1_000_000
EXAMPLES = ("extra", "taught")


def pack(run: Run) -> bytes:
    record, state = run.record, run.state()
    if state.active:
        raise GlassnetError(f'"{run.name}" is still training. Pause it, or wait until it ends.')
    run.model()
    with _faults(f'A file of "{run.name}"'):  # better now than after it has been handed in
        archive_checks.check_record(record)
    saved = last_checkpoint(run)
    arrays = {"curve": run.curve()}
    stems = [f"weights/{step}" for step in run.snapshots()] + ["checkpoint", "start", *EXAMPLES]
    for stem in stems:
        if (path := run.folder / f"{stem}.npz").exists():
            arrays |= {f"{stem}/{name}": array for name, array in run.arrays(path).items()}
    arrays.pop("checkpoint/progress", None)
    arrays |= {name: a.astype("<i4") for name, a in arrays.items() if name.endswith("labels")}
    if sum(array.nbytes for array in arrays.values()) > MOST_BYTES - 4 * MOST_TEXT_BYTES:
        raise GlassnetError(f'"{run.name}" is too large for a run file, which holds 1 GB.')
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
    return file.getvalue()


def unpack(file: IO[bytes], source: str, prefix: str = "") -> Run:
    """Stores the file as a new run. `source` names it in errors; `prefix` goes before its name."""
    folder = new_folder()
    with _faults(source), _open(file) as archive, atomic_folder(folder) as scratch:
        reader = Reader(archive)
        if reader.json("run.json", Versioned).format > FORMAT:
            raise GlassnetError(f"{source} comes from a newer Glassnet. Upgrade to open it.")
        _copy(reader, Run(scratch))
        name = reader.text("name.txt").decode(errors="replace")
        Run(scratch).rename(_free_name(prefix + name))
    return Run(folder)


@contextmanager
def _faults(source: str) -> Iterator[None]:
    try:
        yield
    except UnsoundError as error:
        raise GlassnetError(f"{source} cannot be imported: {error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError):
        raise GlassnetError(f"{source} cannot be imported: it is damaged.") from None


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
        with self._member(name) as member:
            text = member.read(MOST_TEXT_BYTES + 1)
        require(len(text) <= MOST_TEXT_BYTES, f"{name} is too long")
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


def _copy(reader: Reader, run: Run) -> None:
    record, state = reader.json("run.json", Record), reader.json("state.json", State)
    network, config, folder = archive_checks.check_record(record), record.config, run.folder
    found = (re.fullmatch(r"weights/(0|[1-9][0-9]{0,11})/weights\.npy", n) for n in reader.names)
    steps = {int(match[1]) for match in found if match}
    archive_checks.check_state(state, steps)

    config = config if config.preset in PRESETS else config.replace(preset="")
    write_json(folder / "run.json", record.model_copy(update={"config": config, "group": ""}))
    ownerless = {"status": "interrupted"} if state.active else {}
    write_json(folder / "state.json", state.model_copy(update=ownerless))
    curve = reader.array("curve", CURVE, (), MOST_POINTS)
    archive_checks.check_curve(curve)
    (folder / "curve.bin").write_bytes(curve.tobytes())

    (folder / "weights").mkdir()
    for step in steps:
        weights = reader.weights(f"weights/{step}", network.size)
        updates = reader.array(f"weights/{step}/updates", "<f4", (len(network.layers),))
        np.savez(run.snapshot_path(step), weights=weights, updates=np.nan_to_num(updates))
        if step == state.model_step:
            archive_checks.check_predicts(record, weights)
            digest = weights_digest(weights)
            honest = state.weights_digest == digest or state.status in archive_checks.UNSEALED
            require(honest, "its weights do not match their digest")

    saved = reader.json("checkpoint.json", Progress)
    archive_checks.check_progress(saved, steps)
    require(saved.step in steps, "the weights of its checkpoint are missing")
    moment_count = update_rule(config, network).optimizer.moment_count
    moments = reader.array("checkpoint/moments", "<f4", (moment_count, network.trainable))
    text = np.frombuffer(saved.model_dump_json().encode(), np.uint8)
    np.savez(folder / "checkpoint.npz", moments=moments, progress=text)

    if "start/weights.npy" in reader.names:
        np.savez(folder / "start.npz", weights=reader.weights("start", network.size))
    for stem in EXAMPLES:
        if f"{stem}/images.npy" in reader.names:
            images = reader.array(f"{stem}/images", "u1", record.dataset.shape, MOST_EXAMPLES)
            labels = reader.array(f"{stem}/labels", "<i4", (len(images),))
            require(((labels >= 0) & (labels < network.classes)).all(), "a label is no class")
            np.savez_compressed(folder / f"{stem}.npz", images=images, labels=labels)


def _free_name(given: str) -> str:
    printable = "".join(mark if mark.isprintable() else " " for mark in given[:1000])
    name = " ".join(printable.split())[:LONGEST_NAME].strip() or "imported"
    taken = {run.name for run in all_runs()}
    others = (f"{name[: LONGEST_NAME - 10].strip()} ({n})" for n in range(2, len(taken) + 3))
    return name if name not in taken else next(other for other in others if other not in taken)
