"""How well each layer learnt, over the whole of training."""

import numpy as np
import streamlit as st

from engine.explain.layer_health import health_history, histogram, spread
from engine.explain.snapshot import Snapshot
from engine.explain.units import layer_names
from engine.nn.layer import Array
from engine.runs.run import Run

from ..figures.chart import chart
from ..progress_bar import progress_bar
from ..runs.still_training import redrawn_if_dropped
from ..state.choices import kept
from .inside_figures import histograms, over_time
from .timeline import epoch_label

HEIGHT = 205
MOST_HISTOGRAMS = 6


def health(run: Run) -> None:
    per_epoch, example = run.state().steps_per_epoch, run.record.dataset.example
    with progress_bar("Measuring every layer…") as report:
        signs = health_history(run, report)
    first = next(iter(signs.values()))
    epochs = np.array(list(signs)) / per_epoch
    names = layer_names(run.network)

    def lines(field: str, suffix: str = "") -> dict[str, Array]:
        values = [getattr(sign, field) for sign in signs.values()]
        return {names[i] + suffix: np.array([v[i] for v in values]) for i in values[0]}

    def show(title: str, hint: str, series: dict[str, Array], share: bool = False) -> None:
        st.markdown(f"**{title}**", help=hint)
        if series:
            figure = over_time(epochs, series, share=share)
            figure["layout"]["uirevision"] = run.id
            chart(figure, title, height=HEIGHT, label=f"{title} by epoch")
        else:
            st.caption("No ReLU, sigmoid or tanh is learning here, so no unit can get stuck.")

    left, right = st.columns(2, gap="medium")
    with left:
        hint = "‖dW‖. A layer far below the others hardly learns under plain gradient descent."
        show("Gradient size", hint, lines("gradient"))
        hint = (
            f"Dead: the share of ReLU units that put out 0 for every {example}. Saturated: the "
            "share of sigmoid or tanh outputs on the flat ends of the curve."
        )
        stuck = lines("dead", ", dead") | lines("saturated", ", saturated")
        show("Dead or saturated units", hint, stuck, share=True)
    with right:
        hint = "‖one real step‖ / ‖W‖. Near 0.1 steps are violent; near 0.00001 little changes."
        show("Update-to-weight ratio", hint, lines("update_ratio"))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Weights over time**")
            layer = kept(
                st.selectbox, "Layer", "health.layer", min(first.size), options=list(first.size),
                format_func=names.__getitem__, label_visibility="collapsed", width=220,
            )  # fmt: skip
        series = {}
        for step in spread(list(signs), MOST_HISTOGRAMS):
            with redrawn_if_dropped(run, step):
                series[epoch_label(step, per_epoch)] = histogram(Snapshot.of(run, step), layer)
        chart(histograms(series), "histograms", height=HEIGHT, label="Weight histograms")
    st.caption(f"Measured at {len(signs)} steps, on {first.images} training {example}s.")
