"""For pages that are too costly to redraw while a run trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from engine.errors import GlassnetError
from engine.runs.run import Run

from .faults import fragment
from .text import plain


def still_training(run: Run, *, refreshable: bool = True) -> None:
    """Says how far the run has come, and redraws the page when it ends."""
    with st.container():  # always there, so that what follows keeps its place
        if run.state().active:
            fragment(_note, every=1)(run, refreshable)


@contextmanager
def redrawn_if_dropped(run: Run, step: int) -> Iterator[None]:
    """Training thins its snapshots, and may drop one just as a page is reading it."""
    try:
        yield
    except GlassnetError:
        if run.snapshot_path(step).exists() or not run.state().active:
            raise
        st.rerun()


def _note(run: Run, refreshable: bool) -> None:
    state = run.state()
    with st.container(horizontal=True, vertical_alignment="center"):
        done = f"{state.epoch} of {run.config.total_epochs} epochs"
        st.caption(f"{plain(run.name)} is still training: {done} done.", width="content")
        if (refreshable and st.button("Catch up", icon=":material/refresh:")) or not state.active:
            st.rerun()
