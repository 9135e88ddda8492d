"""Errors reach the page as a sentence, never as a traceback."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec

import streamlit as st

from engine.errors import GlassnetError, describe

from .text import plain

Arguments = ParamSpec("Arguments")


@contextmanager
def guard() -> Iterator[None]:
    """Shows an error where it happens, and lets the rest of the page carry on."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, GlassnetError | OSError):
            logging.getLogger("glassnet").exception("Unexpected error")
        st.error(plain(describe(error)), icon=":material/error:")


def fragment(
    draw: Callable[Arguments, None], every: float | None = None
) -> Callable[Arguments, None]:
    """st.fragment, guarded: a fragment reruns by itself, outside its page's guard."""
    return st.fragment(guard()(draw), run_every=every)
