"""Adding, changing, moving and removing the hidden layers, beside what each one puts out."""

from dataclasses import fields, replace
from html import escape
from math import prod
from typing import Any

import streamlit as st

from engine.data.catalog import outline
from engine.nn.layer import Layer, Shape
from engine.nn.network import LayerError, Network
from engine.nn.notation import LAYERS, format_layer, format_layers, parse_layers

from .. import address
from ..text import plain
from ..widget_keys import key_showing


def shape_text(shape: Shape) -> str:
    return "×".join(map(str, shape))


def diagram(network: Network) -> str:
    """A box for each layer, with its output shape and its count of learned parameters."""
    boxes = [f"<div><b>picture</b><span>{shape_text(network.shapes[0])}</span></div>"]
    for layer, own, shape in zip(
        network.layers, network.parameters, network.shapes[1:], strict=True
    ):
        count = sum(prod(p.shape) for p in own.values() if p.role != "statistic")
        title = escape(" ".join(format_layer(layer).split()[:2]))
        learned = f"<span>{count:,} parameters</span>" if count else ""
        boxes.append(
            f'<div class="{"learns" if count else ""}"><b>{title}</b>'
            f"<span>{shape_text(shape)}</span>{learned}</div>"
        )
    boxes.append(f"<div><b>softmax</b><span>{network.classes}</span></div>")
    return f'<div class="diagram">{"".join(boxes)}</div>'


def planned_network() -> Network | LayerError:
    config = address.settings()
    try:
        return Network(parse_layers(config.layers), *outline(config.dataset))
    except LayerError as error:
        return error


def layer_editor(planned: Network | LayerError) -> None:
    layers = list(parse_layers(address.settings().layers))
    if isinstance(planned, Network):
        st.html(diagram(planned))
        st.caption(f"The next run's network has {planned.trainable:,} parameters in all.")
    for index in range(len(layers)):
        _row(layers, index)
        if isinstance(planned, LayerError) and planned.index == index:
            st.error(plain(planned), icon=":material/error:")
    with st.container(horizontal=True, vertical_alignment="center"):
        if kind := st.menu_button("Add a layer", list(LAYERS), icon=":material/add:"):
            _store(_with_layer(layers, LAYERS[kind]()))
            st.rerun()
        st.caption("A dense layer with one output for each class always comes last.")


def _row(layers: list[Layer], index: int) -> None:
    layer = layers[index]
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        explanation = (type(layer).__doc__ or "").splitlines()[0]
        st.markdown(f"{index + 1}\\. **{layer.kind}**", help=explanation, width=105)
        for setting in fields(layer):
            _setting(layers, index, setting.name)
        st.space("stretch")
        rest = [*layers[:index], *layers[index + 1 :]]
        for word, icon, place in (
            ("Up", "arrow_upward", index - 1),
            ("Down", "arrow_downward", index + 1),
        ):
            st.button(
                word, f"layer-{index}-{word}", icon=f":material/{icon}:", type="tertiary",
                on_click=_store, args=[[*rest[:place], layer, *rest[place:]]],
                disabled=not 0 <= place < len(layers),
            )  # fmt: skip
        st.button(
            "Remove", f"layer-{index}-remove", icon=":material/close:", type="tertiary",
            on_click=_store, args=[rest],
        )  # fmt: skip


def _setting(layers: list[Layer], index: int, name: str) -> None:
    value, fractional = getattr(layers[index], name), name in ("rate", "slope")
    key = key_showing(f"layer-{index}-{name}", float(value) if fractional else value)

    def change() -> None:
        try:
            changed = replace(layers[index], **{name: st.session_state[key]})
            _store([*layers[:index], changed, *layers[index + 1 :]])
        except ValueError as error:
            st.toast(plain(f"Layer {index + 1}: {error}."))

    shared: dict[str, Any] = {"label": name.title(), "key": key, "on_change": change, "width": 112}
    if name == "padding":
        offered = list(dict.fromkeys([0, "same", 1, 2, 3, 4, value]))
        st.selectbox(options=offered, index=offered.index(value), **shared)
    elif fractional:
        st.number_input(min_value=0.0, value=float(value), step=0.05, **shared)
    else:
        st.number_input(min_value=1, value=value, **shared)


def _with_layer(layers: list[Layer], new: Layer) -> list[Layer]:
    """At the end, or for a layer that needs a picture, before the picture is flattened."""
    place = len(layers)
    if new.kind in ("conv", "maxpool", "avgpool"):
        place = next((i for i, a in enumerate(layers) if a.kind in ("dense", "flatten")), place)
    return [*layers[:place], new, *layers[place:]]


def _store(layers: list[Layer]) -> None:
    address.set_settings(address.settings().replace(layers=format_layers(layers)))
