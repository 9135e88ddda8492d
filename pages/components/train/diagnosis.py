"""What went wrong in a run, with the fix as a button."""

from functools import lru_cache

import streamlit as st

from engine.errors import GlassnetError
from engine.explain.diagnosis import Finding, diagnose
from engine.runs.run import Run

from .. import address
from ..run_picker import begin
from ..text import plain


def diagnosis(run: Run) -> None:
    """For a run that is not training. Draws nothing if it is healthy."""
    state = run.state()
    try:
        finding = _finding(run, state.step, state.status)
    except GlassnetError:
        return  # its dataset or its weights have gone, which the rest of the page says
    if finding is None:
        return
    # The page has already said that a run diverged.
    title = "" if state.status == "diverged" else f"**{finding.fault}.** "
    advice = "" if finding.fixed else f" {finding.remedy}"
    left, right = st.container(border=True).columns([3, 1], vertical_alignment="center")
    left.markdown(f":orange[:material/stethoscope:] {title}{plain(finding.evidence + advice)}")
    hint = "Starts a new run with this change. The present one is kept."
    if finding.fixed and right.button(
        finding.remedy, icon=":material/build:", help=hint, width="stretch"
    ):
        address.set_settings(finding.fixed)
        begin(finding.fixed)
        st.rerun()


@lru_cache(64)
def _finding(run: Run, step: int, status: str) -> Finding | None:
    return diagnose(run)
