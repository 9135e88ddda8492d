"""What went wrong in a run, with the fix as a button."""

import streamlit as st

from engine.errors import GlassnetError
from engine.explain.diagnosis import diagnose
from engine.runs.run import Run

from ..progress_bar import progress_bar
from ..runs.download import train_and_watch, weights_note
from ..state.clicks import action_button
from ..text import plain


def diagnosis(run: Run) -> None:
    """For a run that is not training. Draws nothing if it is healthy."""
    try:
        with progress_bar("Checking whether other settings would learn better…") as report:
            finding = diagnose(run, report)
    except GlassnetError:
        return  # its dataset or its weights have gone, which the rest of the page says
    if finding is None:
        return
    # The page has already said that a run diverged.
    title = "" if finding.fault == "Diverged" else f"**{finding.fault}.** "
    advice = "" if finding.fixed else f" {finding.remedy}"
    left, right = st.container(border=True).columns([3, 1], vertical_alignment="center")
    left.markdown(f":orange[:material/stethoscope:] {title}{plain(finding.evidence + advice)}")
    if finding.fixed:
        with left:
            weights_note(finding.fixed)
    hint = "Starts a new run with this change. The present one is kept."
    if finding.fixed and action_button(
        finding.remedy, run.id, draw=right.button, icon=":material/build:", help=hint,
        width="stretch", wrap=True,
    ):  # fmt: skip
        train_and_watch(finding.fixed)
