"""The part of an import's preview that is a table's own: its columns, and what became of each."""

from dataclasses import replace

import streamlit as st

from engine.data.importers import Options
from engine.data.importers.draft import ColumnReport


def chosen_columns(options: Options, reports: list[ColumnReport]) -> Options:
    """`reports` are of the draft that `options` gave. The user may overrule them."""
    names = [report.name for report in reports]
    suspects = [report.name for report in reports if not report.column]
    left_out = st.multiselect(
        "Columns to leave out", names, suspects, placeholder="None", width=560,
        key=f"left-out-{hash((*names, None, *suspects))}",
    )  # fmt: skip
    return replace(
        options,
        keep_columns=tuple(name for name in suspects if name not in left_out),
        drop_columns=tuple(name for name in left_out if name not in suspects),
    )


def column_table(reports: list[ColumnReport]) -> None:
    lines = [
        {
            "Column": each.name,
            "Used as": _use(each),
            "Gaps": each.filling or "none" * bool(each.column),
        }
        for each in reports
    ]
    st.dataframe(lines)
    st.caption("Fillings and scales come from the training rows alone.")


def _use(report: ColumnReport) -> str:
    if not report.column:
        return "left out"
    categories = report.column.categories
    unit = report.column.unit and f"({report.column.unit})"
    listed = ", ".join(categories[:6]) + "…" * (len(categories) > 6)
    return f"{len(categories)} categories: {listed}" if categories else f"a number {unit}".strip()
