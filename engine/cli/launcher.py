"""Glassnet's entry in JupyterLab's launcher. Jupyter's own process imports this: keep it light."""

import sys
from typing import Any

from ..system.processes import ENGINE
from .serve import ROOT


def server_process() -> dict[str, Any]:
    """How jupyter-server-proxy starts the dashboard, when a user first asks for it."""
    return {
        "command": [sys.executable, "-P", "-m", ENGINE, "--socket", "{unix_socket}"],
        "unix_socket": True,  # a port would be open to every user of the machine
        "timeout": 120,  # a whole class may start at once
        "environment": {
            "OPENBLAS_NUM_THREADS": "1",  # its idle threads spin, on cores that others need
            "STREAMLIT_SERVER_MAX_UPLOAD_SIZE": "500",  # Jupyter refuses more than 512 MB
        },
        "launcher_entry": {
            "title": "Glassnet",
            "icon_path": str(ROOT / "pages" / "components" / "web" / "icon.svg"),
        },
    }
