"""The JavaScript, CSS and HTML in web/."""

from pathlib import Path
from typing import Any

import streamlit as st

WEB = Path(__file__).parent / "web"


def web_component(name: str, *, isolate_styles: bool = True) -> Any:
    """The component made of web/NAME.js and, where they exist, NAME.html and NAME.css."""
    paths = {kind: WEB / f"{name}.{kind}" for kind in ("html", "css", "js")}
    parts: dict[str, Any] = {
        k: path.read_text("utf-8") for k, path in paths.items() if path.exists()
    }
    return st.components.v2.component(f"glassnet_{name}", isolate_styles=isolate_styles, **parts)
