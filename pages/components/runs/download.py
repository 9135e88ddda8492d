"""Fetching what a run needs and this computer lacks: a dataset, or the pretrained weights."""

import streamlit as st

from engine.data.builtin import needs_download
from engine.data.builtin.download import DownloadError
from engine.data.catalog import load_dataset
from engine.training import pretrained
from engine.training.config import RunConfig
from engine.training.recipes import from_scratch

from .. import navigation
from ..faults import guard
from ..state import address
from ..state.clicks import action_button
from ..text import plain
from .run_picker import begin

DATASET_TEXT = "Downloading Fashion-MNIST (31 MB)"
WEIGHTS_TEXT = "Downloading the pretrained weights (22 MB)"


def weights_note(config: RunConfig) -> None:
    """Goes beside any button that trains `config`."""
    if pretrained.needs_weights(config):
        st.caption(plain(pretrained.NOTICE))


def train_and_watch(config: RunConfig) -> None:
    """Goes to the Train page with a new run. Any weights that it needs are fetched there."""
    if pretrained.needs_weights(config):
        _retry()
    else:
        begin(config)
    address.set_settings(config)
    navigation.go("train")


def ensure_downloads(config: RunConfig) -> bool:
    """Call it once the user has asked to train, or `retried()`. False on failure."""
    st.session_state.pop("weights-fault", None)
    return ensure_dataset(config.dataset) and _ensure_weights(config)


def ensure_dataset(name: str) -> bool:
    if not needs_download(name):
        return True
    bar = st.progress(0.0, DATASET_TEXT)
    try:
        load_dataset(name, lambda done: bar.progress(done, DATASET_TEXT))
    except DownloadError as error:
        bar.error(plain(error), icon=":material/cloud_off:")
        sample = address.settings().replace(dataset="fashion-mnist-sample")
        with st.container(horizontal=True):
            st.button("Try again", on_click=_retry)
            st.button("Use the bundled sample", on_click=address.set_settings, args=[sample])
        return False
    bar.empty()
    return True


def retried() -> bool:
    """Whether the user has just pressed "Try again", or a Train button on another page."""
    return bool(st.session_state.pop("retried", False))


def missing_weights(config: RunConfig) -> None:
    """What will be fetched; or, if that has failed, why, and the ways on."""
    fault = st.session_state.get("weights-fault")
    if not fault or not pretrained.needs_weights(config):
        weights_note(config)
        return
    st.error(plain(fault), icon=":material/cloud_off:")
    with st.container(horizontal=True):
        st.button("Try again", "fetch-again", on_click=_retry)
        why = "It needs no download, but far more photos to do as well."
        if action_button("Train from scratch", config.dataset, help=why):
            train_and_watch(from_scratch(load_dataset(config.dataset).info))
    label = f"Or get [model.safetensors]({pretrained.FILE_ADDRESS}) elsewhere, and give it here"
    if file := st.file_uploader(label, key="weights-file", width=520):
        with guard():
            pretrained.accept_weights(file.getvalue())
            _retry()
            st.rerun()


def _ensure_weights(config: RunConfig) -> bool:
    if not pretrained.needs_weights(config):
        return True
    bar = st.progress(0.0, WEIGHTS_TEXT)
    try:
        pretrained.fetch_weights(progress=lambda done: bar.progress(done, WEIGHTS_TEXT))
    except pretrained.WeightsError as error:
        st.session_state["weights-fault"] = error.reason
    bar.empty()
    return "weights-fault" not in st.session_state


def _retry() -> None:
    st.session_state["retried"] = True
