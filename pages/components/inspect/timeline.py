"""The slider over a run's kept weights, and its playback."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.explain.snapshot import Snapshot
from engine.runs.run import Run

from ..faults import fragment
from ..runs.still_training import redrawn_if_dropped
from ..state import address

FRAME_SECONDS = 0.3
MOMENT = "inspect.moment"
Draw = Callable[[Snapshot, DeltaGenerator], None]
"""It may add controls to the slider's row."""


def epoch_label(step: int, steps_per_epoch: int) -> str:
    return f"epoch {round(step / steps_per_epoch, 2):g}" if step else "the start"


def with_timeline(run: Run, draw: Draw, *, playable: bool = False) -> None:
    """Calls `draw` with the chosen moment, which at first is that of the weights in use."""
    playing = playable and st.session_state.get("playing") == run.id
    fragment(_frame, every=FRAME_SECONDS if playing else None)(run, draw, playable, playing)


def _frame(run: Run, draw: Draw, playable: bool, playing: bool) -> None:
    state, steps = run.state(), run.snapshots()
    match address.choice(MOMENT):
        case [run.id, int(wanted)]:
            pass
        case _:
            wanted = state.model_step or 0
    if playing:
        wanted = next((step for step in steps if step > wanted), steps[-1])
        _choose(run, wanted)
        if wanted == steps[-1]:
            st.session_state["playing"] = None
            st.rerun()
    # On a slow server, a frame's request can carry the slider's earlier place, which would count
    # as a move. So playback has a slider of its own, which only shows.
    key = "timeline-playing" if playing else "timeline"
    # A run that is training drops some snapshots as it adds others.
    st.session_state[key] = step = min(steps, key=lambda kept: abs(kept - wanted))

    with (row := st.container(horizontal=True, vertical_alignment="center", gap="medium")):
        if playable and len(steps) > 1:
            label, icon = ("Pause", "pause") if playing else ("Play", "play_arrow")
            if st.button(label, icon=f":material/{icon}:", key="play", width=100):
                st.session_state["playing"] = None if playing else run.id
                if not playing and step in (steps[-1], state.model_step):
                    _choose(run, -1)
                st.rerun()
        if len(steps) > 1:
            st.select_slider(
                "Moment of training",
                steps,
                format_func=lambda kept: f"epoch {kept / state.steps_per_epoch:.2f}, step {kept:,}",
                key=key,
                on_change=None if playing else lambda: _choose(run, st.session_state[key]),
                disabled=playing,
                label_visibility="collapsed",
            )
        when = epoch_label(step, state.steps_per_epoch)
        used = run.weights_in_use() if step == state.model_step else when
        st.caption(f"Using {used}.", width=250)
    with redrawn_if_dropped(run, step):
        draw(Snapshot.of(run, step), row)


def _choose(run: Run, step: int) -> None:
    address.choose(MOMENT, [run.id, step])
