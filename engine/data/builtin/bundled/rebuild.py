"""Rebuilds the bundled data from the original gzipped IDX files.

python -m engine.data.builtin.bundled.rebuild MNIST_FOLDER FASHION_MNIST_FOLDER
"""

import lzma
import sys
from pathlib import Path

import numpy as np

from ...dataset import SPLIT_SEED
from .. import BUNDLED, FILES, read_packed

SAMPLE_PER_CLASS = {"train": 1000, "t10k": 200}


def rebuild(name: str, source: Path, per_class: dict[str, int] | None = None) -> None:
    (BUNDLED / name).mkdir(exist_ok=True)
    for pair in (FILES[:2], FILES[2:]):
        arrays = [read_packed(source / f"{file}.gz") for file in pair]
        if per_class:
            count, labels = per_class[pair[0].split("-")[0]], arrays[1]
            order = np.random.default_rng(SPLIT_SEED).permutation(len(labels))
            rows = np.sort(np.concatenate([order[labels[order] == c][:count] for c in range(10)]))
            arrays = [values[rows] for values in arrays]
        for file, values in zip(pair, arrays, strict=True):
            head = bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes()
            (BUNDLED / name / f"{file}.xz").write_bytes(lzma.compress(head + values.tobytes()))


if __name__ == "__main__":
    rebuild("mnist", Path(sys.argv[1]))
    rebuild("fashion-mnist-sample", Path(sys.argv[2]), SAMPLE_PER_CLASS)
