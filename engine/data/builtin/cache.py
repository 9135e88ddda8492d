"""Where unpacked datasets and downloads are kept.

Each user has a cache. The folder that GLASSNET_SHARED names is laid out alike, and is only read.
"""

import os
from pathlib import Path

from ...system.files import home


def own(name: str) -> Path:
    return home() / "cache" / name


def copies(name: str) -> list[Path]:
    """Those that can be read, the shared one first."""
    shared = os.environ.get("GLASSNET_SHARED")
    places = [Path(shared).expanduser() / name, own(name)] if shared else [own(name)]
    return [place for place in places if os.access(place, os.R_OK)]
