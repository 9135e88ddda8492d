"""Compare: set runs side by side, search for better settings, and take a model away."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.runs.store import all_runs
from pages.components import navigation
from pages.components.compare.export_panel import export_panel
from pages.components.compare.run_import import import_button, import_report
from pages.components.compare.runs_panel import runs_panel
from pages.components.compare.sweep_panel import sweep_panel
from pages.components.runs.run_picker import pick_run
from pages.components.state.choices import kept_tabs

TABS = ("Runs", "Sweep", "Export")


def render(title_row: DeltaGenerator) -> None:
    run = pick_run(title_row)
    runs, sweep, export = kept_tabs("compare.view", TABS)
    with next(tab for tab in (runs, sweep, export) if tab.open):
        import_report()
        if sweep.open:
            sweep_panel()
        elif not all_runs():
            _nothing_yet()
        elif runs.open:
            runs_panel(run)
        elif run:
            export_panel(run)


def _nothing_yet() -> None:
    st.info("There are no runs yet. Train one, or import run files that others have made.")
    with st.container(horizontal=True):
        if st.button("Go to Train", type="primary", icon=":material/play_arrow:"):
            navigation.go("train")
        import_button()


if __name__ == "__main__":
    navigation.main()
