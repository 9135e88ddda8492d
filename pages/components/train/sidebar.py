"""The Train page's sidebar: the next run's settings, made from RunConfig's own fields."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from engine.data.builtin import needs_download
from engine.data.builtin.points import family
from engine.data.catalog import dataset_names, holds_rows, load_dataset
from engine.data.dataset import Dataset
from engine.data.user_datasets import built_in
from engine.errors import GlassnetError
from engine.nn.initialisation import INITIALISATIONS
from engine.nn.optimizers import OPTIMIZERS
from engine.nn.schedules import SCHEDULES
from engine.training.config import RunConfig
from engine.training.presets import DEFAULT_PRESET, PRESETS, preset
from engine.training.recipes import described, moved_to, preset_for

from ..faults import guard
from ..figures.images import gallery
from ..state import address
from ..state.clicks import action_button
from ..state.widget_keys import showing
from ..text import plain
from .point_controls import network_controls, scatter_controls

FIELDS = RunConfig.model_json_schema()["properties"]
CHOICES: dict[str, Collection[str]] = {
    "optimizer": OPTIMIZERS,
    "schedule": SCHEDULES,
    "initialisation": INITIALISATIONS,
}
SLIDER_STEPS = {
    "shift": 0.5,
    "rotate": 1.0,
    "scale": 0.01,
    "elastic": 0.1,
    "erase": 0.05,
    "label_smoothing": 0.01,
}
# Rates and penalties are tuned by factors, so their sliders move along 1, 1.5, 2, 3, 5, 7, 10…
FACTORS = [float(f"{digit}e{power}") for power in range(-6, 2) for digit in (1, 1.5, 2, 3, 5, 7)]
LADDERS: dict[str, Sequence[float]] = {
    "learning_rate": [rate for rate in FACTORS if 1e-5 <= rate <= 10],
    **dict.fromkeys(("l1", "l2"), (0.0, *(penalty for penalty in FACTORS if penalty <= 10))),
}
ON_ROWS = {
    DEFAULT_PRESET: ("A good first try", "A small network that suits this dataset."),
    "linear": ("No hidden layer (linear)", "It can only divide the classes by straight lines."),
}
"""The presets that are offered for points and tables, each with its purpose and summary."""


def sidebar() -> None:
    config = address.settings()
    rows = _rows(config.dataset)
    st.session_state["sidebar-example"] = rows.info.example if rows else "image"
    with st.sidebar:
        _heading(config)
        _control("dataset", dataset_names())
        if rows and rows.info.points:
            scatter_controls(rows)
            with suppress(GlassnetError):  # the page says what is wrong with the layers
                network_controls(config)
        usual = None
        with suppress(GlassnetError):  # the page says what is wrong with the dataset
            usual = preset_for(config.preset, config.dataset) if config.preset in PRESETS else None
        _preset(config, own_layers=usual is None or usual.layers != config.layers)
        _control("learning_rate")
        for column, name in zip(st.columns(2), ("batch_size", "epochs"), strict=True):
            with column:
                _control(name)
        with st.container():
            if fault := address.settings_fault():
                st.error(plain(fault))
        _control("l2")
        for title, draw in (
            ("Optimizer", _optimizer),
            *([] if rows else [("Augmentation", _augmentation)]),
            ("More", _more),
        ):
            with st.expander(title, key=f"fold-{title}", on_change="rerun") as fold:
                if fold.open:
                    draw(config)
        if config.rate_changes or config.cycles or config.start_from:
            st.caption("These settings repeat another run's starting point or mid-run changes.")
            plainly = config.replace(rate_changes=(), cycles=(), start_from="")
            st.button("Leave those out", on_click=address.set_settings, args=[plainly])
        if usual and config != usual:
            reset = "Reset to the preset"
            st.button(reset, type="tertiary", on_click=address.set_settings, args=[usual])


def _rows(name: str) -> Dataset | None:
    """That dataset, if it holds points or a table."""
    with suppress(GlassnetError):
        return load_dataset(name) if holds_rows(name) else None
    return None


def _example(name: str) -> str:
    return rows.info.example if (rows := _rows(name)) else "image"


def _heading(config: RunConfig) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.subheader("Next run", anchor=False, width="stretch")
        for word, possible, step in (
            ("Undo", address.can_undo(), address.undo_settings),
            ("Redo", address.can_redo(), address.redo_settings),
        ):
            if action_button(word, config, type="tertiary", disabled=not possible):
                step()
                st.rerun()
    st.caption("**Train** starts a new run with these settings. Earlier runs keep their own.")


def _preset(config: RunConfig, own_layers: bool) -> None:
    """Each is described on the dataset that choosing it would give."""
    if _rows(config.dataset):
        offered = {config.preset: (config.preset or "None", "")} | ON_ROWS
    else:
        offered = {name: described(name, _dataset_for(name, config)) for name in PRESETS}
        offered[config.preset] = config.preset or "None", ""
        if config.preset in PRESETS:
            offered[config.preset] = described(config.preset, config.dataset)
    labels, summary = {name: words[0] for name, words in offered.items()}, offered[config.preset][1]
    # The browser knows a choice by its label, so a new label needs a new widget.
    shared = _binding("preset", config.preset, config.dataset)
    st.selectbox(
        options=labels,
        index=list(labels).index(config.preset),
        format_func=labels.__getitem__,
        **shared,
    )
    st.caption("With layers of your own." if own_layers else summary)


def _optimizer(config: RunConfig) -> None:
    _controls("optimizer", "schedule", *OPTIMIZERS[config.optimizer].settings)


def _augmentation(config: RunConfig) -> None:
    _controls("shift", "rotate", "scale", "elastic", "erase", "flip")
    if config.dataset == "mnist":
        _control("pen_styles")
    with guard():
        _preview(config)


def _more(config: RunConfig) -> None:
    _controls("l1", "initialisation", *([] if _rows(config.dataset) else ["inputs"]))
    _controls("label_smoothing", "patience", "keep", "train_images", "seed")


def _controls(*names: str) -> None:
    for name in names:
        _control(name)


def _binding(name: str, value: object, variant: str = "") -> dict[str, Any]:
    bound = showing(f"setting-{name}{variant}", value, partial(_change, name))
    label, explanation = FIELDS[name]["title"], FIELDS[name]["description"]
    if (example := st.session_state.get("sidebar-example", "image")) != "image":
        label, explanation = (re.sub("image|picture", example, s) for s in (label, explanation))
    return {"label": label, "help": explanation, **bound}


def _control(name: str, choices: Sequence[str] | None = None) -> None:
    field, value = FIELDS[name], getattr(address.settings(), name)
    if (refused := address.refusal()) and refused.name == name:
        value = refused.value
    if name == "dataset":
        value = _pattern(value) or value
    shared = _binding(name, value)
    kind = type(value)
    if kind is str:
        options = choices or CHOICES.get(name, field.get("enum", []))
        offered = list(dict.fromkeys([*options, value]))
        st.selectbox(options=offered, index=offered.index(value), **shared)
    elif kind is bool:
        st.toggle(value=value, **shared)
    elif name in LADDERS:
        st.select_slider(
            options=sorted({*LADDERS[name], value}),
            value=value,
            format_func="{:g}".format,
            **shared,
        )
    elif name in SLIDER_STEPS:
        shared |= {"min_value": float(field["minimum"]), "max_value": float(field["maximum"])}
        st.slider(value=value, step=SLIDER_STEPS[name], format="%g", **shared)
    else:  # with limits, the browser would keep a bad number to itself, and the old one would train
        st.number_input(value=value, format="%g" if kind is float else None, **shared)


def _change(name: str, value: Any) -> None:
    config = address.settings()
    try:
        if name == "preset":
            address.set_settings(preset_for(value, _dataset_for(value, config)))
        elif name == "dataset":
            address.set_settings(_moved(config, value))
        else:
            address.set_settings(config.replace(**{name: value}))
    except GlassnetError as error:
        address.refuse(name, value, str(error))


def _pattern(dataset: str) -> str:
    return family(dataset) if built_in(dataset) else ""


def _moved(config: RunConfig, dataset: str) -> RunConfig:
    """Another pattern keeps the noise and the count. Another kind of data keeps no setting."""
    if pattern := _pattern(dataset) and _pattern(config.dataset):
        dataset += config.dataset.removeprefix(pattern)
    if _example(dataset) != _example(config.dataset):
        return preset_for(DEFAULT_PRESET, dataset)
    return moved_to(config, dataset)


def _dataset_for(name: str, current: RunConfig) -> str:
    """A preset brings its own dataset, unless the user has chosen one."""
    usual = preset(current.preset) if current.preset in PRESETS else RunConfig()
    return preset(name).dataset if current.dataset == usual.dataset else current.dataset


def _preview(config: RunConfig) -> None:
    if needs_download(config.dataset):
        return
    dataset = load_dataset(config.dataset)
    originals = dataset.images[dataset.train[:3]]
    rows = np.repeat(originals, 4, axis=0)
    config.augmentation.apply(rows, np.random.default_rng(config.seed))
    rows[::4] = originals
    st.caption("Three pictures, each with three of its changes")
    st.html(gallery(rows, size=42))
    if config.pen_styles and dataset.info.digits:
        from engine.data.builtin.synthetic_digits import generated_digits

        st.caption("Generated pictures")
        st.html(gallery(generated_digits(200)[0][::17], size=42))
