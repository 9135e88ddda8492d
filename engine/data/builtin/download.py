"""Finding Fashion-MNIST's four files on this computer, or downloading them."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...errors import GlassnetError
from . import cache

ADDRESS = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
SHA256 = {  # of the gzipped files
    "train-images-idx3-ubyte": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
    "train-labels-idx1-ubyte": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
    "t10k-images-idx3-ubyte": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "t10k-labels-idx1-ubyte": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
}
DEBIAN = Path("/usr/share/datasets/fashion-mnist")
TOTAL_BYTES = 31e6
SILENCE_SECONDS, TOTAL_SECONDS = 15, 900


class DownloadError(GlassnetError):
    """Trying again is safe: a file is kept only if it is whole."""


def local_folder() -> Path | None:
    """Debian's package, whose files are re-compressed, or a whole copy in Keras's cache."""
    if all((DEBIAN / f"{name}.gz").is_file() for name in SHA256):
        return DEBIAN
    keras = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser() / "datasets/fashion-mnist"
    if all(_has_hash(keras / f"{name}.gz", wanted) for name, wanted in SHA256.items()):
        return keras
    return None


def _has_hash(path: Path, wanted: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == wanted


@dataclass
class _Meter:
    """A progress bar in the shape that pooch expects, which also keeps the time limit."""

    report: Callable[[float], object] | None
    deadline: float
    total: int = 0
    received: int = 0
    ending: bool = False

    def update(self, count: int) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError(f"it took more than {TOTAL_SECONDS} seconds")
        self.received += 0 if self.ending else count
        if self.report:
            self.report(min(self.received / TOTAL_BYTES, 1))

    def reset(self) -> None:
        self.ending = True  # pooch now counts the whole file a second time

    def close(self) -> None:
        self.ending = False


def fetch(progress: Callable[[float], object] | None = None) -> Path:
    import pooch

    folder = cache.own("downloads")
    meter = _Meter(progress, time.monotonic() + TOTAL_SECONDS)
    downloader = pooch.HTTPDownloader(meter, chunk_size=1 << 18, timeout=SILENCE_SECONDS)
    pooch.get_logger().disabled = True
    try:
        for name, wanted in SHA256.items():
            pooch.retrieve(
                f"{ADDRESS}{name}.gz", wanted, f"{name}.gz", folder, downloader=downloader
            )
    except (OSError, ValueError) as error:
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        reason = "a file arrived damaged" if type(error) is ValueError else cause
        raise DownloadError(
            f"Fashion-MNIST could not be downloaded ({reason}). Try again, or use the bundled "
            "dataset fashion-mnist-sample."
        ) from None
    return folder
