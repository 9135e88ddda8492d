"""What opens beside the diagram when a layer or a unit is clicked."""

from textwrap import shorten

import streamlit as st

from engine.explain import probing
from engine.explain.diagram.inlining import inlined
from engine.explain.diagram.names import chip
from engine.explain.diagram.stages import Stage, stages
from engine.explain.diagram.structure import input_names
from engine.explain.layer_health import histogram
from engine.explain.snapshot import Snapshot, default_part
from engine.explain.units import feature_maps
from engine.nn.layer import Array

from ..figures.chart import chart
from ..figures.images import diverging, gallery
from ..figures.named_weights import named_weights
from ..state.choices import kept
from ..text import percent, plain
from .examples import show_examples
from .inside_figures import histograms, weights_picture

OFF = "inspect.off"


def layer_details(snapshot: Snapshot, stage: Stage) -> None:
    st.markdown(f"**{_name(snapshot, stage)}**. Click a layer or a unit to open it.")
    network = snapshot.run.network
    if frozen := probing.is_frozen(network, stage):
        st.caption("It is frozen: training leaves these weights as they are.")
    learns = probing.has_weights(network, stage) and not frozen
    as_change = learns and kept(st.toggle, "Change since the start", "inspect.change", False)
    if not _show_weights(snapshot, stage, slice(None), as_change, height=130):
        st.caption("This layer has no weights.")
    else:
        start = Snapshot.of(snapshot.run, 0)
        series = {} if as_change or frozen else {"At the start": histogram(start, stage)}
        series["Now"] = histogram(snapshot, stage, as_change)
        figure = histograms(series, "Change" if as_change else "Weight")
        chart(figure, "histogram", height=180, label="How the layer's weights are spread")


def unit_details(snapshot: Snapshot, stage: Stage, unit: int) -> None:
    model = snapshot.run.model(snapshot.step)
    last, maps = stage == stages(model.network)[-1], len(stage.shape) == 3
    with st.container(horizontal=True, vertical_alignment="center"):
        what = f"{'Map' if maps else 'Unit'} {unit + 1:,} of {_name(snapshot, stage)}"
        st.markdown(f"**{f'Class {plain(model.classes[unit])}' if last else what}**")
        off = not last and kept(st.toggle, "Switch it off", OFF, False)
    dataset = snapshot.run.dataset()
    classes, example = model.classes, model.info.example
    examples = f"{default_part(dataset)[0]} {example}s"
    if off:
        with st.spinner("Scoring the network without it…"):
            result = probing.ablation(snapshot, stage, unit)
        loss = "No class suffers: other units cover for it."
        if result.worst:
            label, was, now = result.worst
            loss = f"Class {plain(classes[label])} suffers most: {was:.1%} → {now:.1%}."
        st.info(
            f"Without it, accuracy on {result.images:,} {examples} goes from "
            f"**{percent(result.before)}** to **{percent(result.after)}**. {loss}"
        )
    with st.spinner(f"Showing the layer some {example}s…"):
        rows, values = probing.favourites(snapshot, stage, unit)
    rows = rows[: probing.FAVOURITES // 2] if maps else rows
    with st.container(gap="xxsmall"):
        show_examples(dataset, rows, size=46)
        if maps:
            where = feature_maps(model, dataset.images[rows], stage, unit)
            st.html(gallery(diverging(where), size=46))
    st.caption(
        f"Its favourite {examples}, with a response of up to {values[0]:.3g}."
        + (" Below them is where it fires." if maps else "")
        if values.any()
        else f"No {example} tried lifts this unit above 0, so these are in no special order."
    )
    if stage.kind in ("conv", "depthwise", "dense"):
        _show_weights(snapshot, stage, slice(unit, unit + 1), False, height=100)


def _name(snapshot: Snapshot, stage: Stage) -> str:
    layers = inlined(snapshot.run.network).layers
    if stage.stop == len(layers):
        return "The output layer"
    return plain(shorten(chip(layers[stage.start], 0)["full"], 60))


def _show_weights(
    snapshot: Snapshot, stage: Stage, units: slice, as_change: bool, height: int
) -> bool:
    """Whether there are any."""
    run, model = snapshot.run, snapshot.run.model(snapshot.step)
    weights: Array = model.weights - run.snapshot(0)["weights"] if as_change else model.weights
    arrays = probing.stage_weights(model.network, stage, weights)
    if not arrays:
        return False
    name = next(iter(arrays))
    if len(arrays) > 1:
        name = kept(st.selectbox, "Weights", "inspect.weights", name, options=list(arrays))
    reads_inputs = stage == stages(model.network)[1] and stage.kind == "dense"
    if reads_inputs and not model.info.has_images:
        inputs = input_names(model.network, model.info.feature_names)
        st.html(named_weights(arrays[name][:, units], inputs, most=10))
        return True
    picture = probing.picture_read(model.network, stage) if stage.kind == "dense" else None
    names = model.classes[units] if stage == stages(model.network)[-1] else ()
    html, note = weights_picture(arrays[name][..., units], picture, names, height)
    st.html(f'{html}<small class="hint">{note}</small>')
    return True
