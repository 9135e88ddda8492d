import gzip
import hashlib
import lzma
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from engine.data import builtin
from engine.data.builtin import download
from engine.data.catalog import load_dataset


def test_bundled_mnist_is_the_published_one():
    published = {
        "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
        "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
        "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
        "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
    }
    for name, md5 in published.items():
        packed = (builtin.BUNDLED / "mnist" / f"{name}.xz").read_bytes()
        assert hashlib.md5(lzma.decompress(packed)).hexdigest() == md5


def test_the_split_and_its_statistics(mnist):
    assert mnist.info.sizes == (50_000, 10_000, 10_000)
    assert mnist.test.tolist() == list(range(60_000, 70_000))
    counts = np.bincount(mnist.images[mnist.train].ravel())
    assert mnist.info.mean[0] == pytest.approx(np.average(range(256), weights=counts), rel=1e-9)
    assert load_dataset("fashion-mnist-sample").info.sizes == (8_334, 1_666, 2_000)


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A server on loopback with the sample's files. Set `mirror.fault` to make it misbehave."""
    sample = builtin.BUNDLED / "fashion-mnist-sample"
    files = {
        n: gzip.compress(lzma.decompress((sample / f"{n}.xz").read_bytes()), 1)
        for n in builtin.FILES
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = files[self.path[1:-3]]
            if server.fault == "silent":
                self.rfile.read(1)  # until the client gives up
            self.send_response(403 if server.fault == "refused" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(
                {"cut": body[:99], "changed": body[::-1], "refused": b""}.get(server.fault, body)
            )

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a client that gives up breaks the pipe
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(download, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(
        download, "SHA256", {n: hashlib.sha256(b).hexdigest() for n, b in files.items()}
    )
    monkeypatch.setattr(download, "DEBIAN", tmp_path)
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    monkeypatch.setenv("GLASSNET_HOME", str(tmp_path))
    yield server
    server.shutdown()
    server.server_close()


def test_a_failed_download_names_its_cause_and_a_retry_works(mirror, monkeypatch):
    for mirror.fault, cause in (
        ("refused", "403"),
        ("cut", "IncompleteRead"),
        ("changed", "damaged"),
    ):
        with pytest.raises(download.DownloadError, match=f"{cause}.*fashion-mnist-sample"):
            load_dataset("fashion-mnist")
    for mirror.fault, name, value, cause in (
        ("silent", "SILENCE_SECONDS", 0.05, "timed out"),
        (None, "ADDRESS", download.ADDRESS.replace("http", "https"), "SSL"),
        (None, "TOTAL_SECONDS", -1, "took more than"),
    ):
        with monkeypatch.context() as patch, pytest.raises(download.DownloadError, match=cause):
            patch.setattr(download, name, value)
            load_dataset("fashion-mnist")
    shares = []
    assert builtin.needs_download("fashion-mnist")
    assert load_dataset("fashion-mnist", shares.append).info.sizes[2] == 2000
    assert shares == sorted(shares) and shares[-1] > 0
    assert not builtin.needs_download("fashion-mnist")


def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("GLASSNET_HOME", str(tmp_path))
    digest = load_dataset("fashion-mnist-sample").info.digest
    (tmp_path / "cache/fashion-mnist-sample/labels.npy").write_bytes(b"")
    assert load_dataset("fashion-mnist-sample").info.digest == digest
