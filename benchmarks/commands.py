"""Whole commands, start-up included: time to 99%, peak memory, and the small commands."""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
from PIL import Image

from benchmarks.peers import PEERS
from benchmarks.report import heading, in_turn, row, seconds
from engine import load_dataset, preset
from engine.system.files import home

GLASSNET = (sys.executable, "-m", "engine")
TEN_SECONDS = {"classic-mlp": 65, "mlp": 45, "lenet": 14, "keras-convnet": 6}


def run(*command: object, given: str = "") -> str:
    words = list(map(str, command))
    return subprocess.run(words, input=given, capture_output=True, text=True, check=True).stdout


def peak_megabytes(*command: str, given: str = "") -> float:
    """Resident memory, added up over the process and its children."""
    quiet = subprocess.DEVNULL
    process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, text=True)
    process.stdin.write(given)
    process.stdin.close()
    peak = 0
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.05)
    return peak / 1e6


def to_99_percent() -> None:
    request = json.dumps(["whole", preset("quick-cnn").model_dump()])
    commands = {"Glassnet": (*GLASSNET, "train", "--preset", "quick-cnn", "--json")}
    commands |= {
        title: (sys.executable, "-m", "benchmarks.peers", name) for name, title in PEERS.items()
    }
    printed = {}

    def timed(name: str) -> float:
        return seconds(lambda: printed.update({name: run(*commands[name], given=request)}))

    times = in_turn({name: partial(timed, name) for name in commands})
    heading("quick-cnn, whole command", "Seconds", "Test accuracy", "Peak memory, MB")
    for name, command in commands.items():
        result = json.loads(printed[name])
        accuracy = result["test_accuracy"] if name == "Glassnet" else result
        memory = peak_megabytes(*command, given=request)
        row(name, f"{times[name]:.2f}", f"{accuracy:.2%}", f"{memory:.0f}")


def share_of_reported_speed() -> None:
    heading("Whole train command", "Seconds", "Share of the reported speed")
    for name, epochs in (TEN_SECONDS | {"handwriting": preset().epochs}).items():
        start = time.perf_counter()
        options = ("--preset", name, "--epochs", epochs, "--dataset", "mnist", "--name", name)
        result = json.loads(run(*GLASSNET, "train", *options, "--json"))
        whole = time.perf_counter() - start
        row(f"{name}, {epochs} epochs", f"{whole:.1f}", f"{result['train_seconds'] / whole:.0%}")


def small_commands(folder: Path) -> None:
    digit = Image.fromarray(255 - load_dataset("mnist").images[0, ..., 0])
    digit.resize((280, 280)).save(small := folder / "small.png")
    digit.resize((4000, 3000)).convert("RGB").save(photo := folder / "photo.jpg")
    predict = ("predict", "--run", "handwriting")
    commands = {
        "runs": ("runs",),
        "predict, one drawing": (*predict, small),
        "predict, 1,000 drawings": (*predict, *[small] * 1000),
        "predict, a 12-megapixel photo": (*predict, photo),
        "check --preset lenet": ("check", "--preset", "lenet"),
        "data list": ("data", "list"),
    }
    for kind in ("onnx", "torch", "keras", "run"):
        commands[f"export --format {kind}"] = (
            *("export", "handwriting", "--format", kind, "--output", folder / f"model.{kind}"),
        )
    commands["import"] = ("import", folder / "model.run")
    heading("Command", "Seconds")
    for title, arguments in commands.items():
        row(title, f"{seconds(partial(run, *GLASSNET, *arguments)):.2f}")


def main() -> None:
    load_dataset("mnist")
    to_99_percent()
    share_of_reported_speed()
    small_commands(home())
