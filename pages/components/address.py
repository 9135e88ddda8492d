"""What follows the user from page to page and survives a reload: the settings and the chosen run.

Both live in the session, and are mirrored in the URL, where settings are a preset and the
differences from it.
"""

import json
from collections.abc import Mapping
from typing import Any

import streamlit as st

from engine.errors import GlassnetError
from engine.training.config import RunConfig
from engine.training.presets import DEFAULT_PRESET, PRESETS, preset

from .text import plain


def settings() -> RunConfig:
    config: RunConfig = st.session_state["settings"]
    return config


def set_settings(config: RunConfig) -> None:
    """Fills the Train page's sidebar."""
    st.session_state["settings"] = config
    _write()


def chosen_run_id() -> str:
    return str(st.session_state["run"])


def choose_run_id(run_id: str) -> None:
    st.session_state["run"] = run_id
    _write()


def synchronise() -> None:
    if "settings" not in st.session_state:
        st.session_state["settings"], faults = from_query(st.query_params.to_dict())
        st.session_state["run"] = st.query_params.get("run", "")
        for fault in faults:
            st.toast(plain(f"Part of this link was ignored. {fault}"), duration="long")
    _write()


def to_query(config: RunConfig) -> dict[str, str]:
    changed = config.differences(_base(config.preset))
    changed |= {} if config.preset == DEFAULT_PRESET else {"preset": config.preset}
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in changed.items()}


def from_query(query: Mapping[str, str]) -> tuple[RunConfig, list[str]]:
    """The settings, and the reason for each that could not be used."""
    name = query.get("preset", DEFAULT_PRESET)
    config = _base(name)
    faults = [] if name == config.preset else [f'There is no preset "{name}".']
    for name in RunConfig.model_fields:
        if name in query and name != "preset":
            try:
                listed = isinstance(getattr(config, name), tuple)
                value: Any = json.loads(query[name]) if listed else query[name]
                config = config.replace(**{name: value})
            except (ValueError, RecursionError) as error:
                known = isinstance(error, GlassnetError)
                faults.append(str(error) if known else f"{name} is not a list.")
    return config, faults


def _base(name: str) -> RunConfig:
    return preset(name if name in PRESETS else DEFAULT_PRESET) if name else RunConfig()


def _write() -> None:
    wanted = to_query(settings()) | ({"run": chosen_run_id()} if chosen_run_id() else {})
    for name in ("run", *RunConfig.model_fields):
        if name not in wanted:
            st.query_params.pop(name, None)
        elif st.query_params.get(name) != wanted[name]:
            st.query_params[name] = wanted[name]
