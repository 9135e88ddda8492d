"""Errors reach the page as a sentence, never as a traceback."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from engine.errors import GlassnetError, describe

from .state.clicks import report_stale_clicks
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

    @wraps(draw)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        with guard():
            draw(*arguments, **options)
        if (context := get_script_run_ctx()) and context.fragment_ids_this_run:
            report_stale_clicks()

    return st.fragment(guarded, run_every=every)
