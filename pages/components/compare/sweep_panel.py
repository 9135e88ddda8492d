"""A sweep as it runs: its leaderboard and parallel coordinates."""

import streamlit as st

from engine.runs.store import all_runs
from engine.sweeps import runner
from engine.sweeps.sweep import Sweep, Trial, best, list_sweeps

from .. import navigation
from ..faults import fragment, guard
from ..figures.chart import chart
from ..state import address
from ..state.choices import kept
from ..state.clicks import action_button
from ..text import plain
from .runs_panel import COLUMNS
from .sweep_figures import leaderboard, parallel_coordinates
from .sweep_form import CHOICE, sweep_form

REFRESH_SECONDS = 1.0
NEW = "new"


def sweep_panel() -> None:
    sweeps = {sweep.id: sweep for sweep in list_sweeps()}
    worth_showing = (id for id, s in sweeps.items() if s.busy or "seed" not in s.plan.space)
    if address.choice(CHOICE) not in (*sweeps, NEW):
        _show(next(worth_showing, NEW))
    sweep = sweeps.get(address.choice(CHOICE))
    with st.container(horizontal=True):
        if sweeps:
            labels = {NEW: "A new sweep"} | {id: _label(each) for id, each in sweeps.items()}
            kept(
                st.selectbox, "Sweep", CHOICE, NEW, options=labels, width=280,
                format_func=labels.__getitem__, label_visibility="collapsed",
            )  # fmt: skip
        if sweep:
            st.button("New sweep", icon=":material/add:", on_click=_show, args=[NEW])
            if action_button("Delete", sweep.id, icon=":material/delete:"):
                _delete(sweep)
    if sweep:
        busy = sweep.busy
        fragment(_draw, REFRESH_SECONDS if busy else None)(sweep, busy)
    else:
        sweep_form()


def _show(sweep_id: str) -> None:
    address.choose(CHOICE, sweep_id)


def _label(sweep: Sweep) -> str:
    plan = sweep.plan
    seeds = ", ".join(f"{seed:.0f}" for seed in plan.space.get("seed", ()))
    return f"{plan.name}, seeds {seeds}" if seeds else plan.name


def _draw(sweep: Sweep, busy: bool) -> None:
    if not sweep.folder.exists() or sweep.busy != busy:
        st.rerun()
    plan, trials = sweep.plan, sweep.trials()
    with st.container():
        if sweep.fault:
            st.error(plain(sweep.fault), icon=":material/error:")
    _controls(sweep, trials, busy)
    if trials:
        figure = parallel_coordinates(plan, trials)
        chart(figure, "coordinates", height=270, label="Each trial's settings and accuracy")
        st.dataframe(
            leaderboard(plan, trials), hide_index=True, row_height=30, placeholder="–",
            column_config=COLUMNS,
            key="leaderboard", alt="Trials, best first",
        )  # fmt: skip
        st.caption(
            "Trials are ranked on validation alone. The best is orange; dotted ones have not "
            "finished. Each is an ordinary run, which the other pages can open."
        )


def _controls(sweep: Sweep, trials: list[Trial], busy: bool) -> None:
    winner, done = best(trials), sweep.is_done(trials)
    share = 1.0 if done else sum(trial.ended for trial in trials) / sweep.plan.trials
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(share, sweep.summary(trials))
        if busy and action_button("Stop", sweep.id, icon=":material/stop:"):
            runner.stop(sweep)
        if not busy and not done and action_button("Resume", sweep.id, icon=":material/resume:"):
            runner.start(sweep)
            st.rerun()
        use = action_button(
            "Use the best", winner and winner.run.id, type="primary", disabled=not winner,
            help="Opens the best trial on the Train page, with its settings in the sidebar.",
        )  # fmt: skip
    if winner and use:
        address.set_settings(winner.config)
        address.choose_run_id(winner.run.id)
        navigation.go("train")


@st.dialog("Delete this sweep for good?")
@guard()
def _delete(sweep: Sweep) -> None:
    with_trials = st.checkbox("Delete its trials too")
    if action_button("Delete the sweep", sweep.id, type="primary"):
        runner.delete_sweep(sweep, with_trials=with_trials)
        if address.chosen_run_id() not in {run.id for run in all_runs()}:
            address.choose_run_id("")
        st.rerun()
