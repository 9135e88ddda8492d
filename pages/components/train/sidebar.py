"""The Train page's sidebar: a control for each setting, made from RunConfig's own fields."""

from collections.abc import Collection, Sequence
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
from engine.training.presets import PRESETS, preset, summary
from engine.training.recipes import moved_to, preset_for

from .. import address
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
    "l2": [0.0, *(penalty for penalty in FACTORS if penalty <= 10)],
    "batch_size": [2**power for power in range(13)],
}


def sidebar() -> None:
    config = address.settings()
    with st.sidebar:
        _control("dataset", dataset_names())
        _control("preset", PRESETS)
        if config.preset in PRESETS:
            st.caption(summary(config.preset))
        _controls("learning_rate", "batch_size", "epochs", "l2")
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
        if config.preset in PRESETS and config != _from_preset(config.preset, config):
            st.button("Reset to the preset", type="tertiary", on_click=_reset)


def _optimizer(config: RunConfig) -> None:
    _controls("optimizer", "schedule", *OPTIMIZERS[config.optimizer].settings)


def _augmentation(config: RunConfig) -> None:
    _controls("shift", "rotate", "scale", "elastic", "flip")
    if config.dataset == "mnist":
        _control("pen_styles")
    with guard():
        _preview(config)


def _more(config: RunConfig) -> None:
    _controls("initialisation", "inputs", "label_smoothing", "patience", "keep")
    _controls("train_images", "seed")


def _controls(*names: str) -> None:
    for name in names:
        _control(name)


def _control(name: str, choices: Sequence[str] | None = None) -> None:
    field, value = FIELDS[name], getattr(address.settings(), name)
    key = key_showing(f"setting-{name}", value)
    shared: dict[str, Any] = {
        "label": field["title"],
        "help": field["description"],
        "key": key,
        "on_change": _change,
        "args": [name, key],
    }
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
    else:
        shared["value"] = value
        shared |= {"min_value": kind(field["minimum"]), "max_value": kind(field["maximum"])}
        if name in SLIDER_STEPS:
            st.slider(step=SLIDER_STEPS[name], format="%g", **shared)
        else:
            st.number_input(format="%g" if kind is float else None, **shared)


def _change(name: str, key: str) -> None:
    config, value = address.settings(), st.session_state[key]
    try:
        if name == "preset":
            address.set_settings(_from_preset(value, config))
        elif name == "dataset":
            address.set_settings(moved_to(config, value))
        else:
            address.set_settings(config.replace(**{name: value}))
    except GlassnetError as error:
        st.toast(plain(error))


def _reset() -> None:
    address.set_settings(_from_preset(address.settings().preset, address.settings()))


def _from_preset(name: str, current: RunConfig) -> RunConfig:
    """A preset brings its own dataset, unless the user has chosen one."""
    chosen = current.preset in PRESETS and current.dataset != preset(current.preset).dataset
    return preset_for(name, current.dataset) if chosen else preset(name)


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
