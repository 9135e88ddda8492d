"""Which features mattered."""

import streamlit as st

from engine.explain.importance import importances
from engine.explain.snapshot import Snapshot

from ..figures.chart import chart
from ..rows.figures import share_bars

MOST_SHOWN = 25


def importance(snapshot: Snapshot, part: str) -> None:
    with st.spinner("Shuffling each column"):
        found = importances(snapshot, part)
    left, right = st.columns([3, 2], gap="large")
    with left:
        shown = dict(found[:MOST_SHOWN])
        figure = share_bars(shown, "Accuracy lost when the column is shuffled")
        chart(figure, "importance", height=110 + 30 * len(shown), label="Which features mattered")
    right.markdown("**Which features mattered**")
    right.caption(
        f"One column at a time is shuffled among the {part} rows, which cuts its tie to the class. "
        "The more accuracy that costs, the more this network leans on it. Two columns that say the "
        "same can both look small, and none of this shows what causes what."
        + f" These are the first {MOST_SHOWN} of {len(found):,}."
        * (len(found) > MOST_SHOWN)
    )
