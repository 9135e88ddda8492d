"""The JavaScript, CSS and HTML in web/."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

WEB = Path(__file__).parent / "web"


def web_component(name: str, *, isolate_styles: bool = True) -> Any:
    """The component made of web/NAME.js and, where they exist, NAME.html and NAME.css."""
    paths = {kind: WEB / f"{name}.{kind}" for kind in ("html", "css", "js")}
    parts: dict[str, Any] = {
        k: path.read_text("utf-8") for k, path in paths.items() if path.exists()
    }
    return st.components.v2.component(f"glassnet_{name}", isolate_styles=isolate_styles, **parts)


def run_in_browser(name: str) -> None:
    """Runs web/NAME.js, from an element that takes no room."""
    hidden = '<style>[data-testid="stElementContainer"]:has(.script) { display: none; }</style>'
    script = (WEB / f"{name}.js").read_text("utf-8")
    st.html(
        f'{hidden}<i class="script"></i><script>{script}</script>', unsafe_allow_javascript=True
    )


def served(folder: Path) -> str:
    """The address of a folder of scripts. It changes with them, as browsers keep what they load."""
    return f"component/{declare_component(_versioned_name(folder), path=folder).name}"


@cache
def _versioned_name(folder: Path) -> str:
    written = sorted((path.name, path.stat().st_mtime_ns) for path in folder.iterdir())
    return f"{folder.name}_{hashlib.sha256(repr(written).encode()).hexdigest()[:8]}"
