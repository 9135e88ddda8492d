"""For pages that show a run's weights, which look fine even if training later blew up."""

import streamlit as st

from engine.runs.run import Run

from ..text import plain


def divergence_note(run: Run) -> None:
    with st.container():  # always there, so that what follows keeps its place
        if (state := run.state()).status == "diverged":
            st.warning(
                f"{plain(state.message)} This page shows weights from before that. "
                "**Train** offers a fix.",
                icon=":material/warning:",
            )
