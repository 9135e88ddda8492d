"""Starting from the sidebar's settings: find a learning rate, or set up a sweep."""

from importlib.util import find_spec

import streamlit as st

from engine.sweeps import runner
from engine.sweeps.space import TITLES, Space, can_vary, ladder, usual_space, usual_values
from engine.sweeps.sweep import METHODS, create_sweep
from engine.training.config import RunConfig
from engine.training.rate_finder import find_rate
from engine.training.recipes import default_name

from .. import navigation
from ..faults import guard
from ..figures.chart import chart
from ..runs.download import ensure_dataset
from ..state import address
from ..state.clicks import action_button
from ..text import plain
from .sweep_figures import rate_figure

CHOICE = "compare.sweep"
METHOD_TITLES = {"tpe": "Guided (TPE)", "random": "Random", "grid": "Grid"}


def sweep_form() -> None:
    config = address.settings()
    epochs = f"{config.epochs} {'epoch' if config.epochs == 1 else 'epochs'}"
    st.caption(
        "Both start from the settings in the Train page's sidebar: "
        + plain(f"{default_name(config)}, for {epochs}.")
    )
    left, right = st.columns([3, 2], gap="large")
    with left, guard():
        _new_sweep(config)
    with right, guard():
        _rate_finder(config)


def _new_sweep(config: RunConfig) -> None:
    st.subheader("Search for better settings", anchor=False)
    names = st.pills(
        "Settings to vary", can_vary(config), selection_mode="multi",
        default=list(usual_space(config)), format_func=TITLES.__getitem__,
    )  # fmt: skip
    space: Space = {}
    for index, name in enumerate(name for name in can_vary(config) if name in names):
        if index % 2 == 0:
            columns = st.columns(2, gap="medium")
        rungs, usual = ladder(config, name), usual_values(config, name)
        low, high = columns[index % 2].select_slider(
            TITLES[name], rungs, (usual[0], usual[-1]), lambda value: f"{value:.10g}"
        )
        space[name] = tuple(value for value in rungs if low <= value <= high)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.selectbox(
            "Method", METHODS, format_func=METHOD_TITLES.__getitem__, width=160,
            help="Guided search learns from earlier trials. A grid takes evenly spread values of "
            "each setting, as many as the number of trials allows.",
        )  # fmt: skip
        trials = st.number_input("Trials", value=12, width=130)
        with st.popover("More"):
            prune = st.toggle("Stop hopeless trials early", True)
            scheduler = st.text_input(
                "Dask scheduler", placeholder="tcp://host:8786",
                disabled=not find_spec("distributed"),
                help="Runs the trials on a cluster that you trust. It needs Glassnet's dask extra.",
            )  # fmt: skip
        begin = action_button("Start the sweep", type="primary", icon=":material/play_arrow:")
    if begin and ensure_dataset(config.dataset):
        sweep = create_sweep(config, trials, space, method, prune=prune, scheduler=scheduler)
        runner.start(sweep)
        address.choose(CHOICE, sweep.id)
        st.rerun()


def _rate_finder(config: RunConfig) -> None:
    st.subheader("Find a learning rate", anchor=False)
    place, row = st.container(), st.container(horizontal=True)
    subject = config.replace(learning_rate=1)  # the curve does not depend on it
    if row.button("Find a rate", icon=":material/search:") and ensure_dataset(config.dataset):
        bar = place.progress(0.0)
        st.session_state["rate-curve"] = subject, find_rate(config, bar.progress)
        bar.empty()
    found_for, curve = st.session_state.get("rate-curve", (None, None))
    if found_for != subject:
        place.write(
            "Trains for a few seconds while the learning rate α climbs. A good α lies between "
            "where the JCE falls and where it turns up again."
        )
        return
    with place:
        chart(rate_figure(curve), "rate-curve-chart", height=250, label="JCE against learning rate")
    if curve.suggestion is None:
        st.info("The JCE fell at no learning rate, so there is none to suggest.")
    elif row.button(f"Use {curve.suggestion:g}", type="primary"):
        address.set_settings(config.replace(learning_rate=curve.suggestion, rate_changes=()))
        navigation.go("train")
