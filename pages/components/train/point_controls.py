"""The sidebar's controls for points in a plane."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from engine.data.builtin.points import Scatter, family, points_name, scatter_of
from engine.data.dataset import Dataset
from engine.data.user_datasets import built_in
from engine.errors import GlassnetError
from engine.nn.features import TERMS
from engine.training import point_recipe
from engine.training.config import RunConfig
from engine.training.recipes import moved_to

from ..state import address
from ..state.widget_keys import showing
from ..text import plain
from .own_points import own_points

LADDERS: dict[str, list[float]] = {
    "noise": [step / 20 for step in range(21)],
    "points": [10, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 1000, 2000],
}


def scatter_controls(dataset: Dataset) -> None:
    name = dataset.info.name
    if built_in(name):
        for column, (setting, value) in zip(st.columns(2), scatter_of(name), strict=True):
            field = Scatter.model_fields[setting]
            column.select_slider(
                str(field.title), sorted({*LADDERS[setting], value}), value, "{:g}".format,
                help=field.description, **_binding(setting, value, _scattered(setting)),
            )  # fmt: skip
    if st.button("Click in your own points", icon=":material/gesture:", type="tertiary"):
        own_points(dataset)


def network_controls(config: RunConfig) -> None:
    """Short cuts to changes that the layer editor can make too."""
    terms = point_recipe.inputs_of(config)
    st.pills(
        "Inputs", TERMS, selection_mode="multi", default=terms, format_func=TERMS.__getitem__,
        help="What the network is told of a point. With the right ones, one neuron is enough.",
        **_binding("inputs", terms, point_recipe.with_inputs),
    )  # fmt: skip
    if activation := point_recipe.activation_of(config):
        options = point_recipe.ACTIVATIONS
        st.selectbox(
            "Activation", options, options.index(activation),
            **_binding("activation", activation, point_recipe.with_activation),
        )  # fmt: skip


def _scattered(setting: str) -> Callable[[RunConfig, Any], RunConfig]:
    def change(config: RunConfig, value: float) -> RunConfig:
        settings = dict(scatter_of(config.dataset)) | {setting: value}
        return moved_to(config, points_name(family(config.dataset), **settings))

    return change


def _binding(
    name: str, value: object, change: Callable[[RunConfig, Any], RunConfig]
) -> dict[str, Any]:
    def store(chosen: Any) -> None:
        try:
            address.set_settings(change(address.settings(), chosen))
        except GlassnetError as error:
            st.toast(plain(error), icon=":material/error:")

    return showing(f"points-{name}", value, store)
