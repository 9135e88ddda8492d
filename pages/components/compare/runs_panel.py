"""Runs side by side: their curves, what they cost, the table of all, and how they differ."""

from functools import partial

import streamlit as st

from engine.runs.comparison import Summary, summarise, with_repeats
from engine.runs.run import Run
from engine.runs.store import delete_run
from engine.sweeps.space import LADDERS, TITLES
from engine.sweeps.sweep import list_sweeps

from ..chart import chart
from ..faults import fragment
from ..overlay import MEASURES, overlay
from ..text import plain
from .comparison_figures import COSTS, cost_figure, difference_rows, group_labels, run_row
from .run_actions import run_actions

REFRESH_SECONDS = 1.5
NEWEST, MOST_CURVES = 5, 40
SHARE = st.column_config.NumberColumn(format="%.2f%%")
COLUMNS = {
    "Validation": SHARE,
    "Test": SHARE,
    "Parameters": st.column_config.NumberColumn(format="localized"),
    "Seconds": st.column_config.NumberColumn(format="%.1f"),
    **{TITLES[name]: st.column_config.NumberColumn(format="%g") for name in LADDERS},
}


def runs_panel(chosen: Run) -> None:
    st.session_state.pop("dialog-open", None)
    read = [summarise()]  # for the first drawing; later ones read afresh
    live = _is_live(read[0][0])
    fragment(_draw, REFRESH_SECONDS if live else None)(chosen, live, read)


def _is_live(runs: list[Summary]) -> bool:
    return any(each.state.active for each in runs) or any(s.busy for s in list_sweeps())


def _draw(chosen: Run, live: bool, read: list[tuple[list[Summary], dict[Run, str]]]) -> None:
    runs, damaged = read.pop() if read else summarise()
    changed = not chosen.folder.exists() or live != _is_live(runs)
    if changed and not st.session_state.get("dialog-open"):  # a full rerun would close it
        st.rerun()
    ids = set(st.session_state.get("ticked", []))
    ticked = [each for each in runs if each.run.id in ids]
    own = [each for each in runs if each.run == chosen]
    newest = [*own, *(each for each in runs[:MOST_CURVES] if each.run != chosen)]
    if runs:
        groups = _figures(ticked or newest, MOST_CURVES if ticked else NEWEST, runs)
        run_actions(ticked or own, runs)
        _table(runs, ids)
        if not ticked:
            st.caption("The curves are those of the newest runs. Tick runs to choose others.")
        elif len(ticked) > MOST_CURVES:
            st.caption(f"The curves are those of the newest {MOST_CURVES} ticked runs.")
        st.subheader("Results, and the settings that differ", anchor=False)
        st.dataframe(difference_rows(groups), hide_index=True, placeholder="–")
    _damaged(damaged)


def _figures(shown: list[Summary], most: int, runs: list[Summary]) -> dict[str, list[Summary]]:
    left, right = st.columns([3, 2], gap="medium")
    with left.container(horizontal=True, vertical_alignment="center"):
        measure = st.selectbox(
            "Measure", MEASURES, format_func=MEASURES.__getitem__, key="measure", width=190,
            label_visibility="collapsed", persist_state="session",
        )  # fmt: skip
        by = st.segmented_control(
            "Along", ["Epochs", "Seconds"], default="Epochs", required=True, key="along",
            label_visibility="collapsed", persist_state="session",
        )  # fmt: skip
        average = st.toggle(
            "Average over seeds", True, key="average", persist_state="session",
            help="Runs that differ only in their seed show as their mean, from worst to best.",
        )  # fmt: skip
    found = with_repeats(shown, runs) if average else [[each] for each in shown]
    groups = group_labels(found[:most])
    curves = {label: [each.run.curve() for each in group] for label, group in groups.items()}
    with left:
        figure = overlay(curves, measure, "epoch" if by == "Epochs" else "seconds")
        chart(figure, "overlay", height=280, label=f"{MEASURES[measure]} of the chosen runs")
    with right:
        cost = st.segmented_control(
            "Accuracy against", COSTS, default=COSTS[0], required=True, key="cost",
            label_visibility="collapsed", persist_state="session",
        )  # fmt: skip
        figure = cost_figure(list(groups.values()), runs, cost)
        chart(figure, "costs", height=288, label=f"Validation accuracy against {cost.lower()}")
    return groups


def _table(runs: list[Summary], ticked: set[str]) -> None:
    # Ticks are row numbers, so a table of other runs must be another table.
    ids = tuple(each.run.id for each in runs)
    key = f"table-{hash(ids)}"

    def remember() -> None:
        st.session_state["ticked"] = [ids[row] for row in st.session_state[key].selection.rows]

    st.dataframe(
        [run_row(each) for each in runs],
        key=key,
        on_select=remember,
        selection_default={"selection": {"rows": [n for n, id in enumerate(ids) if id in ticked]}},
        column_config=COLUMNS,
        hide_index=True,
        row_height=30,
        placeholder="–",
        lazy=False,
        alt="All runs",
    )


def _damaged(damaged: dict[Run, str]) -> None:
    if damaged:
        st.subheader("Runs that do not open", anchor=False)
    for run, reason in list(damaged.items())[:20]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(plain(f"{run.name}: {reason}"))
            with st.popover("Delete", icon=":material/delete:", key=f"damaged-{run.id}"):
                st.button(
                    "Delete it for good", f"delete-{run.id}", on_click=partial(delete_run, run)
                )
