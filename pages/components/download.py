"""Fetching a dataset that is not on this computer yet."""

import streamlit as st

from engine.data.builtin import needs_download
from engine.data.builtin.download import DownloadError
from engine.data.catalog import load_dataset

from . import address
from .text import plain

TEXT = "Downloading Fashion-MNIST (31 MB)"


def ensure_dataset(name: str) -> bool:
    """Call it once the user has asked for the dataset, or `retried()`. False on failure."""
    if not needs_download(name):
        return True
    bar = st.progress(0.0, TEXT)
    try:
        load_dataset(name, lambda done: bar.progress(done, TEXT))
    except DownloadError as error:
        bar.error(plain(error), icon=":material/cloud_off:")
        sample = address.settings().replace(dataset="fashion-mnist-sample")
        with st.container(horizontal=True):
            st.button("Try again", on_click=lambda: st.session_state.update({"retried": True}))
            st.button("Use the bundled sample", on_click=address.set_settings, args=[sample])
        return False
    bar.empty()
    return True


def retried() -> bool:
    """Whether the user has just pressed "Try again"."""
    return bool(st.session_state.pop("retried", False))
