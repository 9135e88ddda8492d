"""The frame round every page.

A deep link that is the server's first request runs that page's script instead of dashboard.py,
so each page's script calls `main` too.
"""

import sys
from functools import partial
from importlib import import_module

import streamlit as st

from .assets import WEB
from .faults import guard
from .state.clicks import ignore_double_clicks, report_stale_clicks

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
    st.html(WEB / "page.css")
    current = st.navigation([page(name) for name in PAGES], position="top")
    with guard():
        current.run()
    report_stale_clicks()
    # Something must be drawn last: that is how a script learns that the user has left. One that
    # ended without learning it would make Streamlit drop the fragments of the next page.
    st.empty()


def go(name: str) -> None:
    """Leaves for another page, such as "train". Not for use in a callback."""
    st.switch_page(page(name))


def page(name: str) -> st.Page:
    icon = f":material/{PAGES[name]}:"
    render = partial(_render, name)
    return st.Page(render, title=name.title(), icon=icon, url_path=name, default=name == "train")


def _render(name: str) -> None:
    """The title is sent before the page's libraries load, so the browser paints meanwhile."""
    title_row = st.container(horizontal=True, vertical_alignment="center")
    title_row.title(name.title(), anchor=False, width="stretch")
    note, module = title_row.empty(), f"pages.{name}"
    if module not in sys.modules:  # as a button, it has the browser fetch the script for all others
        note.button("Loading", type="tertiary", icon="spinner", disabled=True)
    st.logo(str(WEB / "logo.svg"), size="large")
    ignore_double_clicks()
    from . import hub_menu
    from .state import address

    loaded = import_module(module)
    note.empty()
    address.synchronise()
    hub_menu.show(title_row)
    loaded.render(title_row)
