"""Runs side by side: their curves, what they cost, the table of all, and how they differ."""

import streamlit as st

from engine.runs.comparison import Summary, best_runs, same_data, summarise, with_repeats
from engine.runs.run import Run
from engine.sweeps.space import LADDERS, TITLES
from engine.sweeps.sweep import list_sweeps

from ..assets import WEB
from ..faults import fragment
from ..figures.chart import chart
from ..figures.overlay import MEASURES, overlay
from ..state.choices import kept
from ..state.clicks import action_button
from ..text import plain
from .comparison_figures import COSTS, cost_figure, difference_rows, group_labels, run_row
from .run_actions import delete_runs, run_actions
from .ticks import tick, ticked_ids

REFRESH_SECONDS = 1.5
NEWEST, MOST_CURVES = 5, 40
SHARE = st.column_config.NumberColumn(format="%.2f%%")
COLUMNS = {
    "Best": st.column_config.TextColumn(help="The best on validation, for its dataset", width=50),
    "Validation": SHARE,
    "Test": SHARE,
    "Parameters": st.column_config.NumberColumn(format="localized"),
    "Seconds": st.column_config.NumberColumn(format="%.1f"),
    **{TITLES[name]: st.column_config.NumberColumn(format="%g") for name in LADDERS},
}


def runs_panel(chosen: Run | None) -> None:
    st.session_state.pop("dialog-open", None)
    st.html(WEB / "compare.css")  # in the fragment, each refresh would close any open dialog
    read = [summarise()]  # for the first drawing; later ones read afresh
    live = _is_live(read[0][0])
    fragment(_draw, REFRESH_SECONDS if live else None)(chosen, live, read)


def _is_live(runs: list[Summary]) -> bool:
    return any(each.state.active for each in runs) or any(s.busy for s in list_sweeps())


def _draw(chosen: Run | None, live: bool, read: list[tuple[list[Summary], dict[Run, str]]]) -> None:
    runs, damaged = read.pop() if read else summarise()
    moved = chosen is not None and not chosen.exists
    moved |= st.session_state.pop("ticks-changed", False)  # the list at the top must follow
    if (moved or live != _is_live(runs)) and not st.session_state.get("dialog-open"):
        st.rerun()  # which would close a dialog
    ids = set(ticked_ids())
    ticked = [each for each in runs if each.run.id in ids]
    own = [each for each in runs if each.run == chosen]
    if runs:
        wanted = sorted(ticked or runs, key=lambda each: each.run != chosen)
        shown, rivals = same_data(wanted, wanted[0]), same_data(runs, wanted[0])
        groups = _figures(shown, rivals, bool(ticked))
        run_actions(ticked or own, runs)
        _table(runs, ids)
        st.caption(_which_curves(shown, ticked))
        st.subheader("Results, and the settings that differ", anchor=False)
        st.container(key="results").table(difference_rows(groups), border="horizontal")
    _damaged(damaged)


def _which_curves(shown: list[Summary], ticked: list[Summary]) -> str:
    dataset = plain(shown[0].record.dataset.name)
    if not ticked:
        return f"The curves are those of the newest runs on {dataset}. Tick runs to choose others."
    which = f"the first {MOST_CURVES}" if len(shown) > MOST_CURVES else "the"
    text = f"The curves are those of {which} ticked runs on {dataset}."
    if others := len(ticked) - len(shown):
        text += f" Left out: {others} scored on other data, which cannot be compared with these."
    return text


def _figures(shown: list[Summary], rivals: list[Summary], ticked: bool) -> dict[str, list[Summary]]:
    left, right = st.columns([3, 2], gap="medium")
    with left.container(horizontal=True, vertical_alignment="center"):
        measure = kept(
            st.selectbox, "Measure", "compare.measure", "val_accuracy", options=MEASURES,
            format_func=MEASURES.__getitem__, width=190, label_visibility="collapsed",
        )  # fmt: skip
        by = kept(
            st.segmented_control, "Along", "compare.along", "Epochs",
            options=["Epochs", "Seconds"], required=True, label_visibility="collapsed",
        )  # fmt: skip
        average = kept(
            st.toggle, "Average over seeds", "compare.average", True,
            help="Runs that differ only in their seed show as their mean, from worst to best.",
        )  # fmt: skip
    first = shown[:MOST_CURVES]
    found = with_repeats(first, shown) if average else [[each] for each in first]
    groups = group_labels(found[: MOST_CURVES if ticked else NEWEST])
    curves = {label: [each.run.curve() for each in group] for label, group in groups.items()}
    with left:
        figure = overlay(curves, measure, "epoch" if by == "Epochs" else "seconds")
        chart(figure, "overlay", height=280, label=f"{MEASURES[measure]} of the chosen runs")
    with right:
        cost = kept(
            st.segmented_control, "Accuracy against", "compare.cost", COSTS[0], options=COSTS,
            required=True, label_visibility="collapsed",
        )  # fmt: skip
        figure = cost_figure(list(groups.values()), rivals, cost)
        chart(figure, "costs", height=288, label=f"Validation accuracy against {cost.lower()}")
    return groups


def _table(runs: list[Summary], ticked: set[str]) -> None:
    # Ticks are row numbers, so a table of other runs must be another table.
    ids, best = tuple(each.run.id for each in runs), best_runs(runs)
    key = f"table-{hash(ids)}-{st.session_state.get('ticks-set', 0)}"

    def remember() -> None:
        tick([ids[row] for row in st.session_state[key].selection.rows], by_hand=True)

    st.dataframe(
        [run_row(each, each.run in best) for each in runs],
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
                if action_button("Delete it for good", run.id):
                    delete_runs([run])
