"""Damaged files give a clear error or a right result."""

import faulthandler
import gzip
import io
import zipfile

import numpy as np
import pytest

from engine.data.importers import Options, draft_dataset
from engine.errors import GlassnetError
from tests.data.importers import samples
from tests.data.importers.samples import contents, expected, idx, npz, pictures, rows, table, zipped

IMAGES, LABELS = samples.IMAGES[:8], samples.LABELS[:8]
CSV = table(rows(IMAGES, LABELS))
FOLDERS = pictures(images=IMAGES, labels=LABELS)
FILES = {
    "images.idx": idx(IMAGES),
    "images.idx.gz": gzip.compress(idx(IMAGES), mtime=0),
    "labels.idx": idx(LABELS.astype(np.float32)),
    "header.csv": CSV,
    "bare.tsv": table(rows(IMAGES, LABELS, header=False), "\t"),
    "words.txt": table(rows(IMAGES, ['"a b"', "ね"] * 4, header=False), " "),
    "packed.csv.gz": gzip.compress(CSV, mtime=0),
    "table.zip": zipped({"t.csv": CSV}, zipfile.ZIP_LZMA),
    "bzip.zip": zipped({"t.csv": CSV}, zipfile.ZIP_BZIP2),
    "folders.zip": zipped(FOLDERS),
    "folders.tar.gz": gzip.compress(samples.tarred(FOLDERS), mtime=0),
    "a.parquet": samples.parquet(IMAGES, label=LABELS),
    "stored.npz": npz(x_train=IMAGES, y_train=LABELS),
    "packed.npz": npz(np.savez_compressed, x_train=IMAGES, y_train=LABELS),
    "images.npy": zipfile.ZipFile(io.BytesIO(npz(x=IMAGES))).read("x.npy"),
    "labels.npy": zipfile.ZipFile(io.BytesIO(npz(y=LABELS.astype(str)))).read("y.npy"),
}
PARTNERS = {
    "images.idx": "labels.idx",
    "images.idx.gz": "labels.idx",
    "labels.idx": "images.idx",
    "images.npy": "labels.npy",
    "labels.npy": "images.npy",
}
PLAIN = Options(preparation="none")
PIECES = [b"\0", b"\xff" * 4, b'"', b",", b"\n", b"\r", b"\t", b" ", b"-", b"1e99", b".", b"9" * 12]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        reach = len(data) if rng.random() < 0.6 else min(len(data), 100)  # headers are at the ends
        at = int(rng.integers(reach + 1))
        at = len(data) - at if rng.random() < 0.3 else at
        piece = PIECES[rng.integers(len(PIECES))] if rng.random() < 0.6 else rng.bytes(1)
        span = rng.choice([0, len(piece), 20, len(data)], p=[0.2, 0.65, 0.1, 0.05])
        data[at : at + span] = piece if rng.random() < 0.9 else b""
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rounds", [100, pytest.param(2000, marks=pytest.mark.soak)])
@pytest.mark.parametrize("name", FILES)
def test_damaged_files(name, rounds):
    rng, refused = np.random.default_rng(rounds), 0
    beside = [(PARTNERS[name], FILES[PARTNERS[name]])] if name in PARTNERS else []
    assert len(draft_dataset([(name, FILES[name]), *beside], Options()).dataset.images) == 8
    for _ in range(rounds):
        faulthandler.dump_traceback_later(120, exit=True, file=2)  # a hang fails, and says where
        try:
            draft = draft_dataset([(name, damaged(FILES[name], rng)), *beside], PLAIN)
        except GlassnetError as error:
            assert 10 < len(str(error)) < 1000
            refused += 1
            continue
        finally:
            faulthandler.cancel_dump_traceback_later()
        found, whole = contents(draft.dataset), expected(IMAGES, LABELS)
        if name == "folders.zip":  # names have no checksum, but pictures do
            assert {pixels for _, pixels in found} <= {pixels for _, pixels in whole}
        elif name.endswith((".gz", ".zip", ".npz")):
            assert sorted(found) == sorted(whole)
        else:  # damage may leave a valid file that differs in those places
            assert draft.dataset.images[0].size == 36
    assert refused > 0


SIDE_FILES = {
    "labels.csv": table([["file", "label"], *((f"{n}.png", k) for n, k in enumerate(LABELS))]),
    "labels.txt": table(LABELS[:, None]),
    "classes.txt": b"0 sea lion\n1 dog\n2 owl",
    "mapping.txt": b"0 65\n1 66\n2 67",
    "names.json": b'{"0": "cat", "1": ["dog"], "2": "owl"}',
    "metadata.jsonl": b"".join(b'{"file": "%d.png", "label": %d}\n' % p for p in enumerate(LABELS)),
}


@pytest.mark.parametrize("rounds", [25, pytest.param(1000, marks=pytest.mark.soak)])
@pytest.mark.parametrize("name", SIDE_FILES)
def test_damaged_tables_beside_pictures(name, rounds):
    rng, keyed = np.random.default_rng(rounds), name.startswith(("labels", "metadata"))
    files = pictures("{n}.png", IMAGES, LABELS) if keyed else FOLDERS
    for _ in range(rounds):
        try:
            draft = draft_dataset([*files.items(), (name, damaged(SIDE_FILES[name], rng))], PLAIN)
        except GlassnetError as error:
            assert 10 < len(str(error)) < 1000
        else:
            assert len(draft.dataset.images) + len(files.keys() & dict(draft.skipped)) == 8
