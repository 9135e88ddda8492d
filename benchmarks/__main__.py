"""`make bench`, or `make bench ONLY="training pages"`. Run it on a quiet machine."""

import os
import platform
import sys
import tempfile
from importlib import import_module
from importlib.metadata import version

from engine.system.machine import usable_cores

PARTS = ("training", "cores", "commands", "pages", "photos")
LIBRARIES = ("numpy", "streamlit", "keras", "jax", "torch")


def main() -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    print(f"{platform.platform()}, {usable_cores()} cores, Python {platform.python_version()}")
    print(versions)
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as os.environ["GLASSNET_HOME"]:
            import_module(f"benchmarks.{part}").main()


if __name__ == "__main__":
    main()
