"""What only a run on pretrained weights has: working out its features, and fine-tuning."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs import control
from engine.runs.run import Run
from engine.runs.unfreezing import awaits_verdict, can_unfreeze, keep_if_better, unfreeze

from ..state import address
from ..state.clicks import action_button
from ..text import plain

HELP = "Trains the last blocks too, in a copy. The copy is kept only if validation improves."


def fine_tune_button(row: DeltaGenerator, run: Run) -> None:
    options = {"icon": ":material/auto_fix_high:", "help": HELP}
    if can_unfreeze(run) and action_button("Fine-tune", run.id, draw=row.button, **options):
        copy = unfreeze(run)
        control.start(copy)
        address.choose_run_id(copy.id)
        st.rerun()


def fine_tuning_verdict(run: Run) -> None:
    """A copy that is no better gives way to its original, which then says so."""
    verdicts: dict[str, str] = st.session_state.setdefault("verdicts", {})
    if not run.busy and awaits_verdict(run):
        verdict = keep_if_better(run)
        if not verdict.kept:
            verdicts[verdict.run.id] = verdict.text
        address.choose_run_id(verdict.run.id)
        st.rerun()
    if run.id in verdicts:
        st.info(plain(verdicts[run.id]))


def features_bar(run: Run) -> None:
    if run.exists and (done := run.state().features_done) is not None:
        st.progress(done, "Working out each photo's features, once")
