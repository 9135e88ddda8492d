"""The Train page's sidebar: the next run's settings, made from RunConfig's own fields."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import streamlit as st

from engine.data.builtin import needs_download
from engine.data.catalog import dataset_names, load_dataset
from engine.errors import GlassnetError
from engine.nn.initialisation import INITIALISATIONS
from engine.nn.optimizers import OPTIMIZERS
from engine.nn.schedules import SCHEDULES
from engine.training.config import RunConfig
from engine.training.presets import PRESETS, preset
from engine.training.recipes import described, moved_to, preset_for

from .. import address
from ..clicks import action_button
from ..faults import guard
from ..images import gallery
from ..text import plain
from ..widget_keys import key_showing

FIELDS = RunConfig.model_json_schema()["properties"]
CHOICES: dict[str, Collection[str]] = {
    "optimizer": OPTIMIZERS,
    "schedule": SCHEDULES,
    "initialisation": INITIALISATIONS,
}
SLIDER_STEPS = {"shift": 0.5, "rotate": 1.0, "scale": 0.01, "elastic": 0.1, "label_smoothing": 0.01}
# Rates and penalties are tuned by factors, so their sliders move along 1, 1.5, 2, 3, 5, 7, 10…
FACTORS = [float(f"{digit}e{power}") for power in range(-6, 2) for digit in (1, 1.5, 2, 3, 5, 7)]
LADDERS: dict[str, Sequence[float]] = {
    "learning_rate": [rate for rate in FACTORS if 1e-5 <= rate <= 10],
    **dict.fromkeys(("l1", "l2"), (0.0, *(penalty for penalty in FACTORS if penalty <= 10))),
}


def sidebar() -> None:
    config = address.settings()
    with st.sidebar:
        _heading(config)
        _control("dataset", dataset_names())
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
            ("Augmentation", _augmentation),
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
    labels = {name: described(name, _dataset_for(name, config))[0] for name in PRESETS}
    labels[config.preset], summary = config.preset or "None", ""
    if config.preset in PRESETS:
        labels[config.preset], summary = described(config.preset, config.dataset)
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
    _controls("shift", "rotate", "scale", "elastic", "flip")
    if config.dataset == "mnist":
        _control("pen_styles")
    with guard():
        _preview(config)


def _more(config: RunConfig) -> None:
    _controls("l1", "initialisation", "inputs", "label_smoothing", "patience", "keep")
    _controls("train_images", "seed")


def _controls(*names: str) -> None:
    for name in names:
        _control(name)


def _binding(name: str, value: object, variant: str = "") -> dict[str, Any]:
    key = key_showing(f"setting-{name}{variant}", value)
    label, explanation = FIELDS[name]["title"], FIELDS[name]["description"]
    return {
        "label": label,
        "help": explanation,
        "key": key,
        "on_change": _change,
        "args": [name, key],
    }


def _control(name: str, choices: Sequence[str] | None = None) -> None:
    field, value = FIELDS[name], getattr(address.settings(), name)
    if (refused := address.refusal()) and refused.name == name:
        value = refused.value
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


def _change(name: str, key: str) -> None:
    config, value = address.settings(), st.session_state[key]
    try:
        if name == "preset":
            address.set_settings(preset_for(value, _dataset_for(value, config)))
        elif name == "dataset":
            address.set_settings(moved_to(config, value))
        else:
            address.set_settings(config.replace(**{name: value}))
    except GlassnetError as error:
        address.refuse(name, value, str(error))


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
