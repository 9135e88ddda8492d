"""How fast datasets import, and in how much memory. See docs/datasets.md.

python -m benchmarks.importing table [--rows 60000]      Kaggle's CSV, against pandas.read_csv
python -m benchmarks.importing growth [--images 600000]  import and one epoch, at three sizes

Every measurement is a fresh process. The files are made from Fashion-MNIST, in a temporary folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from time import perf_counter

import numpy as np
import psutil

from engine.cli.output import print_table
from engine.data.catalog import load_dataset
from engine.data.user_datasets import delete_dataset
from engine.nn.layer import Array

GLASSNET = (sys.executable, "-m", "engine")
PANDAS = (sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])")


def measure(*command: object) -> tuple[float, float]:
    """A process's seconds and its peak memory in MB."""
    start, peak = perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.01):
                sys.exit(f"This failed: {command}")
            return perf_counter() - start, peak / 1e6


def distinct_images(source: str, count: int) -> tuple[Array, Array]:
    """The dataset over and over, moved by another pixel each time."""
    dataset = load_dataset(source)
    images = np.resize(dataset.images[..., 0], (count, 28, 28))
    for lap, start in enumerate(range(0, count, len(dataset.images))):
        some = images[start : start + len(dataset.images)]
        some[:] = np.roll(some, divmod(lap, 4), (1, 2))
    return images, np.resize(dataset.labels, count).astype(np.uint8)


def write(folder: Path, kind: str, images: Array, labels: Array) -> Path:
    path = folder / f"{len(images)}-images.{kind}"
    if kind == "npz":
        np.savez(path, x_train=images, y_train=labels)
    elif kind == "csv":
        header = ",".join(["label", *(f"pixel{n}" for n in range(1, 785))])
        rows = np.column_stack([labels, images.reshape(-1, 784)])
        np.savetxt(path, rows, "%d", ",", header=header, comments="")
    else:
        path.mkdir()
        for name, array in (("images", images), ("labels", labels)):
            head = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
            (path / f"{name}.idx").write_bytes(head + array.tobytes())
    return path


def against_pandas(path: Path, name: str, repeats: int = 5) -> dict[str, list[float]]:
    """Each command's median seconds and peak MB. They alternate."""
    commands = {
        "glassnet data import": (*GLASSNET, "data", "import", path, "--name", name),
        "pandas.read_csv": (*PANDAS, path),
    }
    rounds = []
    for _ in range(repeats):
        delete_dataset(name)
        rounds.append([measure(*command) for command in commands.values()])
    return dict(zip(commands, np.median(rounds, axis=0).tolist(), strict=True))


def table(folder: Path, source: str, rows: int, repeats: int) -> None:
    path = write(folder, "csv", *distinct_images(source, rows))
    results = against_pandas(path, "timed", repeats)
    lines = ((name, f"{s:.2f}", f"{mb:.0f}") for name, (s, mb) in results.items())
    print_table(("", "Seconds", "Peak MB"), lines)
    (ours, _), (theirs, _) = results.values()
    print(f"{path.stat().st_size / 1e6:.0f} MB in {ours / theirs:.2f} times pandas's time")


def growth(folder: Path, source: str, most: int, kind: str) -> None:
    lines = []
    for count in (most // 4, most // 2, most):
        path = write(folder, kind, *distinct_images(source, count))
        figures = measure(*GLASSNET, "data", "import", path, "--name", count)
        trained = measure(*GLASSNET, "train", "--preset", "mlp", "--epochs", 1, "--dataset", count)
        shown = (f"{figure:.1f}" for figure in (count * 784 / 1e6, *figures, *trained))
        lines.append((f"{count:,}", *shown))
    print_table(("Images", "Raw MB", "Import s", "Peak MB", "Train s", "Peak MB"), lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("table", "growth"))
    parser.add_argument("--source", default="fashion-mnist")
    parser.add_argument("--rows", type=int, default=60_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--images", type=int, default=600_000)
    parser.add_argument("--format", choices=("idx", "npz", "csv"), default="idx")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GLASSNET_HOME"] = folder
        if asked.what == "table":
            table(Path(folder), asked.source, asked.rows, asked.repeats)
        else:
            growth(Path(folder), asked.source, asked.images, asked.format)


if __name__ == "__main__":
    main()
