"""For pages that are too costly to redraw while a run trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from engine.errors import GlassnetError
from engine.runs.control import waiting_for
from engine.runs.run import Run

from ..faults import fragment
from ..text import plain


def still_training(run: Run, *, refreshable: bool = True) -> None:
    """Says how far the run has come, and redraws the page when it ends."""
    with st.container():  # always there, so that what follows keeps its place
        if run.state().active:
            fragment(_note, every=1)(run, refreshable)


def queue_note(run: Run) -> str:
    """As Markdown. Empty if the run waits for nothing."""
    other = waiting_for(run) if run.exists and run.state().status == "queued" else ""
    return other and plain(f"Queued: waiting for {other}.")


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
    if not run.exists:
        st.rerun()
    state = run.state()
    with st.container(horizontal=True, vertical_alignment="center"):
        done = f"{state.epoch} of {run.config.total_epochs} epochs"
        note = queue_note(run) or f"{plain(run.name)} is still training: {done} done."
        st.caption(note, width="content")
        if (refreshable and st.button("Catch up", icon=":material/refresh:")) or not state.active:
            st.rerun()
