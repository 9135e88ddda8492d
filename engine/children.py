"""Child processes that run one of the engine's modules and end when their parent does."""

import os
import subprocess
import sys
import threading
from typing import Any

BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def start_child(module: str, *arguments: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Runs `engine.<module>` with a pipe as standard input, which closes if this process dies.

    Not `multiprocessing`: that runs the user's main script again in the child.
    """
    environment = os.environ | dict.fromkeys(BLAS_THREADS, "1")
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments],
        stdin=subprocess.PIPE,
        bufsize=0,
        env=environment,
        # Ctrl-C is for the parent to handle. In a session of its own, Linux would ignore `nice`.
        process_group=0,
        **options,
    )


def pipe_from_parent() -> int:
    """In a child: takes standard input over, as a descriptor that a thread may wait on.

    On Windows, loading a library hangs while a thread is reading standard input itself.
    """
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe


def when_parent_ends() -> None:
    """In a child: exits at once when standard input closes."""
    pipe = pipe_from_parent()

    def watch() -> None:
        while os.read(pipe, 1024):
            pass
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
