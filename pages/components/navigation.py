"""The frame round every page.

A deep link that is the server's first request runs that page's script instead of dashboard.py,
so each page's script calls `main` too.
"""

from functools import partial
from importlib import import_module

import streamlit as st

from . import address
from .assets import WEB
from .faults import guard

PAGES = {
    "train": "play_circle",
    "predict": "draw",
    "inspect": "visibility",
    "evaluate": "fact_check",
    "compare": "compare_arrows",
    "data": "photo_library",
    "learn": "school",
}


def main() -> None:
    st.set_page_config("Glassnet", WEB / "icon.svg", "wide", initial_sidebar_state="auto")
    st.logo(str(WEB / "logo.svg"), size="large")
    st.html(WEB / "page.css")
    current = st.navigation([_page(name) for name in PAGES], position="top")
    with guard():
        address.synchronise()
        current.run()


def go(name: str) -> None:
    """Leaves for another page, such as "train". Not for use in a callback."""
    st.switch_page(_page(name))


def _page(name: str) -> st.Page:
    icon = f":material/{PAGES[name]}:"
    render = partial(_render, name)
    return st.Page(render, title=name.title(), icon=icon, url_path=name, default=name == "train")


def _render(name: str) -> None:
    import_module(f"pages.{name}").render()
