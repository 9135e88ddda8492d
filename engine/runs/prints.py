"""What a user's own layers print in a worker, whose terminal a page's user cannot see."""

import sys
import time
from contextlib import suppress
from typing import IO

from ..system.files import atomic_file
from .run import Run

FILE = "printed.txt"
KEPT_BYTES = 4000


def relay(pipe: IO[bytes], run: Run) -> None:
    """Passes all of it on to standard error and keeps its end, until the pipe closes."""
    kept = b""
    with pipe:
        while chunk := pipe.read(1 << 16):
            kept = (kept + chunk)[-KEPT_BYTES:]
            with suppress(OSError, ValueError):  # the worker would stall if nobody read on
                sys.stderr.write(chunk.decode(errors="replace"))
            with suppress(OSError), atomic_file(run.folder / FILE, durable=False) as file:
                file.write(kept)
            time.sleep(0.02)  # so that many short lines are written as one


def printed(run: Run) -> str:
    try:
        return (run.folder / FILE).read_text("utf-8", "replace")
    except OSError:
        return ""
