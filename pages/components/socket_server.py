"""The server of `glassnet --socket`, as `streamlit run` takes only a port.

Its one argument is the descriptor of a socket that is already listening.
"""

import os
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
import uvicorn

ROOT = Path(__file__).parents[2]


def main(descriptor: int) -> None:
    listener = socket.socket(fileno=descriptor)

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        yield
        Path(listener.getsockname()).unlink(missing_ok=True)

    sys.path.insert(0, str(ROOT))
    # A browser cannot reach a socket, so the host's name is the proxy's to check.
    os.environ.setdefault("STREAMLIT_SERVER_ALLOWED_HOSTS", "*")
    os.environ.setdefault("STREAMLIT_SERVER_HEADLESS", "true")
    app = st.App(ROOT / "dashboard.py", lifespan=lifespan)
    print(f"Glassnet is listening on {listener.getsockname()}", flush=True)
    uvicorn.run(app, fd=descriptor, log_level="warning", ws_per_message_deflate=False)


if __name__ == "__main__":
    main(int(sys.argv[1]))
