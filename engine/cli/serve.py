"""Starting the dashboard's server, on a port or on a Unix socket.

It is a new Python process, since the pages load the engine under another name than this one has.
"""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ..errors import GlassnetError

ROOT = Path(__file__).parents[2]
LONGEST_PATH = 107 if sys.platform == "linux" else 103
"""Of a socket, in bytes."""


def serve_on_port(port: int | None) -> NoReturn:
    options = [f"--server.port={port}"] if port else []
    _become("-m", "streamlit", "run", str(ROOT / "dashboard.py"), *options)


def serve_on_socket(path: Path) -> NoReturn:
    """Only its owner can open the socket, from the moment that it exists."""
    if sys.platform == "win32":
        raise GlassnetError("Windows cannot serve on a Unix socket. Use --port.")
    if (length := len(os.fsencode(path))) > LONGEST_PATH:
        raise GlassnetError(
            f"A socket's path can have {LONGEST_PATH} bytes, and this one has {length}."
        )
    listener, mask = socket.socket(socket.AF_UNIX), os.umask(0o177)
    try:
        _make_way(path)
        listener.bind(str(path))
    except OSError as error:
        raise GlassnetError(f"Cannot make the socket {path}: {error.strerror}.") from None
    finally:
        os.umask(mask)
    listener.listen()
    listener.set_inheritable(True)
    _become(str(ROOT / "pages" / "components" / "socket_server.py"), str(listener.fileno()))


def _make_way(path: Path) -> None:
    """Removes only a socket that nobody answers, as a killed server leaves."""
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe, suppress(ConnectionRefusedError):
            probe.connect(str(path))
            raise GlassnetError(f"Another server is listening on {path}.")
        path.unlink()
    elif os.path.lexists(path):
        raise GlassnetError(f"{path} already exists, and is not a socket.")


def _become(*arguments: str) -> NoReturn:
    command = [sys.executable, "-P", *arguments]
    if os.name == "nt":  # Windows cannot replace a process
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)
