"""Small files in each format, made in memory."""

import io
import json
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from engine.data.importers import Options, draft_dataset

RNG = np.random.default_rng(0)
IMAGES = RNG.integers(0, 256, (24, 6, 6), np.uint8)
LABELS = np.array([2, 0, 1, 1, 0, 2] * 4, np.uint8)


def read(name, data, **options):
    return draft_dataset([(name, data)], Options(**options))


def rows(images=IMAGES, labels=LABELS, header=True):
    names = [["label", *(f"pixel{i}" for i in range(images[0].size))]] * header
    return names + [[b, *a.ravel().tolist()] for a, b in zip(images, labels, strict=True)]


def table(lines, separator=",", end="\n", encoding="utf-8"):
    return "".join(separator.join(map(str, line)) + end for line in lines).encode(encoding)


def idx(array):
    kind = {"u1": 8, "i4": 12, "f4": 13}[array.dtype.str[1:]]
    head = bytes([0, 0, kind, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return head + array.astype(array.dtype.newbyteorder(">")).tobytes()


def npz(save=np.savez, **arrays):
    save(file := io.BytesIO(), **arrays)
    return file.getvalue()


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def tarred(files, packing=""):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{packing}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def parquet(images, names="", **columns):
    """As Hugging Face writes it. `names` are those of the classes in the column "label"."""
    features = {"label": {"names": list(names), "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    files = [{"bytes": png(image), "path": None} for image in images]
    pq.write_table(pa.table({"image": files} | columns, metadata=about), file := io.BytesIO())
    return file.getvalue()


def pictures(pattern="{label}/{n}.png", images=IMAGES, labels=LABELS):
    pairs = enumerate(zip(images, labels, strict=True))
    return {pattern.format(label=label, n=n): png(image) for n, (image, label) in pairs}


def contents(dataset):
    """Each picture with its class name, in order."""
    names = [dataset.info.classes[label] for label in dataset.labels]
    return list(zip(names, (image.tobytes() for image in dataset.images), strict=True))


def expected(images=IMAGES, labels=LABELS):
    return [(str(label), image.tobytes()) for image, label in zip(images, labels, strict=True)]


def birds(count=90):
    """A table of features, whose classes overlap a little."""
    rng, kind = np.random.default_rng(0), np.arange(count) % 3
    return pd.DataFrame(
        {
            "wing": rng.normal(10 + 2 * kind).round(2),
            "mass": rng.integers(500, 5000, count),
            "coast": rng.choice(["east", "west"], count, p=[0.7, 0.3]),
            "label": np.array(["auk", "gull", "tern"])[kind],
        }
    )
