"""Child processes that run one of the engine's modules and end when their parent does."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

ENGINE = __name__.removesuffix(".system.processes")
"""The name under which this process has loaded the engine."""
BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
KEEP_FREED_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
"""For glibc, which otherwise pays the system for fresh pages again and again."""


def start_child(
    module: str, *arguments: str, apart: bool = False, **options: Any
) -> "subprocess.Popen[bytes]":
    """Runs `engine.<module>` with a pipe as standard input, which closes if this process dies.

    Not `multiprocessing`: that runs the user's main script again in the child. A child that is
    `apart` has its own session, and may call `step_back`.
    """
    environment = KEEP_FREED_MEMORY | dict(os.environ) | dict.fromkeys(BLAS_THREADS, "1")
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    # Ctrl-C goes to a whole group of processes, and is for the parent alone to handle.
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        options |= {"start_new_session": True} if apart else {"process_group": 0}
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", f"{ENGINE}.{module}", *arguments],
        stdin=subprocess.PIPE,
        bufsize=0,
        env=environment,
        **options,
    )


def step_back() -> None:
    """In a child that is apart: lets other programs go before it and its own children."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
        with suppress(OSError):  # Linux desktops share the cores out among sessions first
            Path("/proc/self/autogroup").write_text("10")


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
