"""Under JupyterHub: a link that opens this view in anyone's own copy, and the ways out."""

import os
from urllib.parse import urlencode, urlsplit

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.training.presets import DEFAULT_PRESET

from .faults import fragment
from .state import address


def show(title_row: DeltaGenerator) -> None:
    if "JUPYTERHUB_SERVICE_PREFIX" in os.environ:
        with title_row.container(width="content"):
            fragment(_menu)()


def _menu() -> None:
    """Opening it reruns it, as the address may have changed since the page was drawn."""
    menu = st.popover("Class", icon=":material/group:", key="hub-menu", on_change="rerun")
    if not menu.open:
        return
    here, own = urlsplit(st.context.url or ""), os.environ["JUPYTERHUB_SERVICE_PREFIX"]
    site = os.environ.get("JUPYTERHUB_HOST") or f"{here.scheme}://{here.netloc}"
    hub = f"{site}{os.environ.get('JUPYTERHUB_BASE_URL', '/')}hub"
    page = "/".join(here.path.split("/")[own.count("/") :])
    menu.caption("This link opens the same page and settings in each student's own Glassnet.")
    menu.code(f"{hub}/user-redirect/{page}?{_query()}".rstrip("?"), None, wrap_lines=True)
    with menu.container(horizontal=True):
        if page.startswith("glassnet"):  # else the hub runs the dashboard by itself
            st.link_button("JupyterLab", f"{own}lab", icon=":material/code:")
        st.link_button("Log out", f"{hub}/logout", icon=":material/logout:")


def _query() -> str:
    """Without the run, which is this user's. The hub drops blank values, so a preset is named."""
    settings = address.settings()
    query = address.to_query(settings.replace(preset=settings.preset or DEFAULT_PRESET))
    return urlencode(query | {name: v for name, v in st.query_params.items() if "." in name})
