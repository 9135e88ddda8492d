"""The Inspect page's views of one moment of training."""

import streamlit as st

from engine.explain import probing
from engine.explain.embedding import METHODS, embedding
from engine.explain.layer_health import histogram, layer_weights
from engine.explain.snapshot import Moment, default_part
from engine.explain.units import feature_maps, layer_names, outputs, weighted_layers
from engine.nn.layer import Array
from engine.nn.network import Network
from engine.predict.answers import classify
from engine.training.model import Model

from .. import navigation
from ..chart import chart
from ..clicks import new_click
from ..images import bars, diverging, gallery
from ..text import percent, plain
from .inside_figures import HEIGHT, class_map, histograms, layer_pictures, weights_picture


def choose_layer(network: Network) -> int:
    """One of the layers that have weights."""
    names = layer_names(network)
    layers = {names[index]: index for index in weighted_layers(network)}
    name = st.selectbox(
        "Layer", layers, key="layer", label_visibility="collapsed", width=260, persist_state="page"
    )
    return layers[name]


def weights(moment: Moment) -> None:
    model = moment.model()
    network = model.network
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        layer = choose_layer(network)
        as_change = st.toggle("Change since the start", key="as-change", persist_state="session")
    pictures = [shape for shape in network.shapes[: layer + 1] if len(shape) == 3]
    picture = pictures[-1] if layer == weighted_layers(network)[0] else None
    names = model.classes if layer == len(network.layers) - 1 else ()
    html, note = weights_picture(layer_weights(moment, layer, as_change), picture, names)
    left, right = st.columns([2, 1], gap="medium")
    left.html(html)
    left.caption(note)
    series = {} if as_change else {"At the start": histogram(Moment.of(moment.run, 0), layer)}
    series["Now"] = histogram(moment, layer, as_change)
    with right:
        figure = histograms(series, "Change" if as_change else "Weight")
        chart(figure, "histogram", height=HEIGHT, label="How the layer's weights are spread")


def follow(moment: Moment) -> None:
    model = moment.model()
    left, right = st.columns([1, 3], gap="medium")
    with left:
        pixels, caption = _choose_picture(moment, model)
        if pixels is None:
            return
        st.html(gallery([pixels], [caption], size=96))
        shares = model.probabilities(pixels[None])[0].tolist()
        st.html(bars(dict(zip(model.classes, shares, strict=True)), most=6))
    every = outputs(model, pixels)
    right.html(layer_pictures({name: every[i] for i, name in layer_names(model.network).items()}))
    right.caption(
        "What each layer puts out, in order. Orange is positive, blue negative and white zero; "
        "each layer has its own scale. Softmax turns the last into the probabilities."
    )


def _choose_picture(moment: Moment, model: Model) -> tuple[Array | None, str]:
    own = st.toggle("Use my last drawing", key="own-picture", persist_state="session")
    if own and (data := st.session_state.get("last-picture")):
        return classify(model, data).pixels, "Yours"
    if own:
        st.info("You have not drawn or uploaded a picture yet.")
        if st.button("Draw one", icon=":material/draw:"):
            navigation.go("predict")
        return None, ""
    dataset = moment.run.dataset()
    part, rows = default_part(dataset)
    number = st.number_input(f"{part.title()} image", 1, len(rows), key=f"image-{len(rows)}")
    return dataset.images[rows[number - 1]], model.classes[dataset.labels[rows[number - 1]]]


def units(moment: Moment) -> None:
    network, dataset = moment.run.network, moment.run.dataset()
    classes, part = dataset.info.classes, default_part(dataset)[0]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        layer = choose_layer(network)
        count, last = network.shapes[layer + 1][-1], layer == len(network.layers) - 1
        st.text(f"Unit, 1 to {count:,}")
        number = st.number_input(
            "Unit", 1, count, key=f"unit-{count}", label_visibility="collapsed", width=140
        )
        off = not last and st.toggle("Switch it off", key="unit-off")
    with st.spinner("Showing the layer some images…"):
        rows, values = (ranked[number - 1] for ranked in probing.favourites(moment, layer))
    images, labels = list(dataset.images[rows]), [classes[c] for c in dataset.labels[rows]]
    maps = len(network.shapes[layer + 1]) == 3
    if maps:
        images = images[: probing.FAVOURITES // 2]
        where = diverging(feature_maps(moment.model(), images, layer, number - 1))
        images = [picture for pair in zip(images, where, strict=True) for picture in pair]
        labels = [caption for label in labels for caption in (label, "")]
    st.html(gallery(images, labels, size=92))
    if values.any():
        meaning = f"This unit stands for the class {plain(classes[number - 1])}. " if last else ""
        st.caption(
            f"{meaning}The {part} images that excite it most, up to a response of {values[0]:.3g}."
            + (" Beside each is its feature map, orange where the filter fires." if maps else "")
        )
    else:
        st.caption("No image tried lifts this unit above 0, so these are in no special order.")
    if off:
        with st.spinner("Scoring the network without it…"):
            result = probing.ablation(moment, layer, number - 1)
        loss = "No class suffers: other units cover for it."
        if result.worst:
            label, was, now = result.worst
            loss = f"Class {plain(classes[label])} suffers most: {was:.1%} → {now:.1%}."
        st.info(
            f"Without this unit, accuracy on {result.images:,} {part} images goes from "
            f"**{percent(result.before)}** to **{percent(result.after)}**. {loss}"
        )


def image_map(moment: Moment) -> None:
    model, dataset = moment.model(), moment.run.dataset()
    left, right = st.columns([3, 1], gap="medium")
    method = right.segmented_control(
        "Method", METHODS, default="PCA", required=True, label_visibility="collapsed"
    )
    with left, st.spinner(f"Laying the images out with {method}…", show_time=True):
        rows, points, answers = embedding(moment, method)
    key = f"point-{len(rows)}"
    if (click := new_click("map")) and click["index"] < len(rows):
        st.session_state[key] = click["index"] + 1
    chosen = right.number_input("Click a point, or give its number", 1, len(rows), key=key) - 1
    labels, classes = dataset.labels[rows], model.classes
    with left:
        figure = class_map(points, labels, answers != labels, classes, chosen, f"{moment}{method}")
        chart(figure, "map", height=450, label="Images by last hidden layer", clickable=True)
    right.html(gallery([dataset.images[rows[chosen]]], size=130))
    label, answer = plain(classes[labels[chosen]]), plain(classes[answers[chosen]])
    right.markdown(f"Labelled **{label}**, read as **{answer}**.")
    hidden = len(weighted_layers(model.network)) > 1
    right.caption(
        f"{len(rows):,} {default_part(dataset)[0]} images, close together where "
        f"{'the last hidden layer sees them as' if hidden else 'their pixels are'} alike. "
        "Crosses are mistakes."
    )
