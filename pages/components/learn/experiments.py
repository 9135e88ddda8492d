"""One-click experiments: two runs, their curves together, and what they show."""

import streamlit as st

from engine.lessons.experiments import EXPERIMENTS, latest_runs, start_experiment
from engine.runs.run import Run

from ..faults import fragment
from ..figures.chart import chart
from ..figures.overlay import MEASURES, overlay
from ..state.clicks import action_button
from ..text import percent, plain
from ..train.live_run import REFRESH_SECONDS


def experiment(title: str) -> None:
    runs = latest_runs(title)
    busy = any(run.state().active for run in runs.values())
    with st.container(horizontal=True, vertical_alignment="center"):
        text = "Run it again" if runs else "Run the experiment"
        if action_button(text, title, type="primary", icon=":material/play_arrow:", disabled=busy):
            start_experiment(title)
            st.rerun()
        st.markdown(f"**{EXPERIMENTS[title].question}**")
    if runs:
        fragment(_results, REFRESH_SECONDS if busy else None)(title, runs, busy)
    else:
        first, second = EXPERIMENTS[title].arms
        st.info(
            f"Make your guess, then run it. It trains two small networks on digits, *{first}* and "
            f"*{second}*, for a few seconds each. They are kept like any other runs."
        )


def _results(title: str, runs: dict[str, Run], busy: bool) -> None:
    if not all(run.folder.exists() for run in runs.values()):
        st.rerun()
    experiment, states = EXPERIMENTS[title], {name: run.state() for name, run in runs.items()}
    if busy and not any(state.active for state in states.values()):
        st.rerun()
    left, right = st.columns([2, 1], gap="large")
    with left:
        figure = overlay({name: run.curve() for name, run in runs.items()}, experiment.measure)
        chart(figure, "experiment-curves", height=380, label=MEASURES[experiment.measure])
        st.caption(
            "An *epoch* is one pass through the training pictures. *Validation* pictures are "
            "kept out of training, so they show how the network does on new ones."
        )
    with right:
        for name, state in states.items():
            st.metric(f"{name}: best validation accuracy", percent(state.val_accuracy, 1))
            st.caption(plain(f"{state.status.title()}. {state.message}"))
        if [state.status for state in states.values()] == ["finished"] * 2:
            st.info(experiment.lesson, icon=":material/lightbulb:")
