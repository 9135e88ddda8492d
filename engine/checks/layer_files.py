"""Checking the layers in a user's file. This runs their code, so each file gets its own process."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from ..errors import GlassnetError, describe
from ..nn.layer import Layer, Shape, shape_after
from ..system.machine import usable_cores
from ..system.processes import start_child, when_parent_ends
from ..training.layer_guard import UserLayerError
from ..training.user_layers import load_layers, new_layer
from .finite_differences import TOLERANCE, finite_difference_errors, same_random_numbers
from .marking import EXAMPLES, mark
from .samples import Sample

SECONDS = 10
SHAPES: dict[str, Shape] = {"rows": (6,), "images": (7, 9, 3)}
"""No two axes are alike, so that a transpose cannot pass."""


class LayerResult(BaseModel, frozen=True):
    """Of one layer, or of a file that has none to check."""

    file: str
    layer: str | None = None
    passed: bool = False
    errors: dict[str, float] = {}
    """The relative error of each array."""
    message: str = ""

    @property
    def mark(self) -> int:
        """The percentage of its arrays that are right."""
        right = sum(error < TOLERANCE for error in self.errors.values())
        return round(100 * right / max(len(self.errors), 1))


def check_files(paths: list[Path]) -> list[LayerResult]:
    """A folder stands for all the Python files in it."""
    files = [f for path in paths for f in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    if not files:
        raise GlassnetError(f"{paths[0]} holds no Python files.")
    with ThreadPoolExecutor(usable_cores()) as threads:
        return [finding for found in threads.map(check_file, files) for finding in found]


def check_file(path: Path) -> list[LayerResult]:
    """What the file prints goes to standard error."""
    with start_child("checks.layer_files", str(path), stdout=subprocess.PIPE) as child:
        assert child.stdout
        child.stdout.readline()  # a slow computer's time to start Python is not the file's fault
        late = threading.Event()
        watchdog = threading.Timer(SECONDS, _end, [child, late])
        watchdog.start()
        lines = child.stdout.read().splitlines()
        watchdog.cancel()
    found = [LayerResult.model_validate_json(line) for line in lines if line.endswith(b"}")]
    if lines[-1:] != [b"done"]:
        cause = f"did not finish in {SECONDS} seconds" if late.is_set() else "ended Python itself"
        found.append(LayerResult(file=str(path), message=f"{path} {cause}."))
    return found


def _end(child: "subprocess.Popen[bytes]", late: threading.Event) -> None:
    late.set()
    child.kill()


def check_layer(layer: Layer) -> tuple[dict[str, float], str]:
    """The errors, and what they mean. A layer need only take rows or images, not both."""
    errors: dict[str, float] = {}
    faults: dict[str, Exception] = {}
    for name, shape in SHAPES.items():
        try:
            shape_after(layer, shape)
        except ValueError as error:
            refusal = error
            continue
        try:
            for array, size in _errors(layer, shape).items():
                errors[array] = max(errors.get(array, 0), size)
        except UserLayerError as error:
            faults[name] = error
    if not errors:
        raise next(iter(faults.values()), None) or refusal
    wrong = [f"{a} is wrong by {100 * e:.3g}%" for a, e in errors.items() if e >= TOLERANCE]
    notes = [f"It cannot take {name}: {fault}" for name, fault in faults.items()]
    return errors, " ".join([f"{', '.join(wrong) or 'Every gradient is right'}.", *notes])


def _errors(layer: Layer, shape: Shape) -> dict[str, float]:
    sample = Sample.of(layer, shape, np.random.default_rng(0), EXAMPLES)
    outputs = []
    for _ in range(2):
        with same_random_numbers():
            outputs.append(sample.output())
    if not np.array_equal(outputs[0], outputs[1], equal_nan=True):
        raise UserLayerError(
            "It gives another output each time, so its gradients cannot be measured. "
            "Draw its random numbers from context.rng."
        )
    replace(sample, training=False).output()
    return finite_difference_errors(sample)


def findings_in(file: str) -> Iterator[LayerResult]:
    """Runs the file in this very process."""
    try:
        kinds = load_layers(Path(file), Path(file).read_bytes())
    except Exception as error:
        yield LayerResult(file=file, message=describe(error))
        return
    if not kinds:
        yield LayerResult(file=file, message=f"{file} has no subclass of Layer with a `kind`.")
    for name, kind in kinds.items():
        try:
            with np.errstate(all="ignore"):
                exercise = getattr(kind, "exercise", None)
                errors, message = mark(kind, exercise) if exercise else check_layer(new_layer(kind))
        except Exception as error:
            wrong = error.array if isinstance(error, UserLayerError) else ""
            errors, message = {wrong: 1.0} if wrong else {}, _gap(file) or describe(error)
        passed = max(errors.values(), default=1) < TOLERANCE
        yield LayerResult(file=file, layer=name, passed=passed, errors=errors, message=message)


def _gap(file: str) -> str:
    lines = enumerate(Path(file).read_bytes().splitlines(), start=1)
    gaps = [number for number, line in lines if line.rstrip().endswith(b"= ...")]
    return f"{file} still has a gap to fill, in line {gaps[0]}." if gaps else ""


def _serve(file: str) -> None:
    when_parent_ends()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as replies:
        os.dup2(2, 1)
        print("started", file=replies, flush=True)
        for finding in findings_in(file):
            print(finding.model_dump_json(), file=replies, flush=True)
        sys.stdout.flush()
        print("done", file=replies, flush=True)
    os._exit(0)  # without waiting for any thread that the file started


if __name__ == "__main__":
    _serve(sys.argv[1])
