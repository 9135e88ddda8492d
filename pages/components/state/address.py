"""What follows the user from page to page and survives a reload: settings, run and choices.

All live in the session, and are mirrored in the URL. There, settings are a preset and the
differences from it, and a choice has a dotted name, such as "inspect.unit". Back returns to the
page, run and views (choices named "….view") seen before, and leaves all else as it is.
"""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from engine.data.catalog import holds_rows
from engine.errors import GlassnetError
from engine.training.config import RunConfig
from engine.training.presets import DEFAULT_PRESET, PRESETS, preset
from engine.training.recipes import preset_for

from ..assets import run_in_browser
from ..text import plain

UNDO_STEPS = 100


@dataclass(frozen=True)
class Refusal:
    """A value that stands in a setting's box, but cannot be used."""

    name: str
    value: object
    reason: str


@dataclass
class _Session:
    settings: RunConfig
    run_id: str
    choices: dict[str, Any]
    earlier: list[RunConfig] = field(default_factory=list)
    undone: list[RunConfig] = field(default_factory=list)
    refusal: Refusal | None = None


def settings() -> RunConfig:
    """Those of the next run."""
    return _session().settings


def settings_fault() -> str:
    """Why they must not be trained: a box in the sidebar shows something else. Or ""."""
    return refused.reason if (refused := refusal()) else ""


def set_settings(config: RunConfig) -> None:
    """Fills the Train page's sidebar. It can be undone."""
    session = _session()
    if config != session.settings:
        session.earlier = [*session.earlier, session.settings][-UNDO_STEPS:]
        session.undone = []
    _show(config)


def can_undo() -> bool:
    return bool(_session().earlier)


def can_redo() -> bool:
    return bool(_session().undone)


def undo_settings() -> None:
    if can_undo():
        _session().undone.append(settings())
        _show(_session().earlier.pop())


def redo_settings() -> None:
    if can_redo():
        _session().earlier.append(settings())
        _show(_session().undone.pop())


def refusal() -> Refusal | None:
    return _session().refusal


def refuse(name: str, value: object, reason: str) -> None:
    """Holds until the settings are next set."""
    _session().refusal = Refusal(name, value, reason)


def chosen_run_id() -> str:
    return _session().run_id


def choose_run_id(run_id: str) -> None:
    _session().run_id = run_id
    _write()


def run_chooser() -> Callable[[str], None]:
    """Like `choose_run_id`, but a rerun cannot cut it short. The URL follows at the next rerun."""
    session = _session()
    return lambda run_id: setattr(session, "run_id", run_id)


def choice(name: str, default: Any = None) -> Any:
    """It may come from a link, so check it before use. `choices.kept` does, for a widget."""
    return _session().choices.get(name, default)


def choose(name: str, value: Any) -> None:
    """`name` is like "page.thing", and `value` is anything that JSON can hold."""
    assert "." in name, "only dotted names are read back from the URL"
    _session().choices[name] = value
    _write()


def synchronise() -> None:
    query, context = st.query_params.to_dict(), get_script_run_ctx()
    choices = {name: _from_text(text) for name, text in query.items() if "." in name}
    if "address" not in st.session_state:
        config, faults = from_query(query)
        st.session_state["address"] = _Session(config, query.get("run", ""), choices)
        for fault in faults:
            st.toast(plain(f"Part of this link was ignored. {fault}"), duration="long")
    elif context and context.is_history_navigation:
        _session().run_id = query.get("run", chosen_run_id())
        _session().choices |= {name: v for name, v in choices.items() if name.endswith(".view")}
    run_in_browser("history")
    _write()


def to_query(config: RunConfig) -> dict[str, str]:
    changed = config.differences(_base(config.preset, config.dataset))
    changed |= {"dataset": config.dataset} if holds_rows(config.dataset) else {}
    if config.train_images:  # by itself, it would switch the generated digits off
        changed["pen_styles"] = config.pen_styles
    changed |= {} if config.preset == DEFAULT_PRESET else {"preset": config.preset}
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in changed.items()}


def from_query(query: Mapping[str, str]) -> tuple[RunConfig, list[str]]:
    """The settings, and the reason for each that could not be used."""
    name = query.get("preset", DEFAULT_PRESET)
    config = _base(name, query.get("dataset", ""))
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


def _base(name: str, dataset: str) -> RunConfig:
    """No preset works on rows as it stands, so for those a link starts from their recipe."""
    if not name:
        return RunConfig()
    name = name if name in PRESETS else DEFAULT_PRESET
    with suppress(GlassnetError):  # the page says what is wrong with the dataset
        return preset_for(name, dataset) if holds_rows(dataset) else preset(name)
    return preset(name)


def _session() -> _Session:
    session: _Session = st.session_state["address"]
    return session


def _show(config: RunConfig) -> None:
    _session().settings, _session().refusal = config, None
    _write()


def _to_text(value: Any) -> str:
    """JSON, without the quotes where a text needs none."""
    return value if isinstance(value, str) and _from_text(value) == value else json.dumps(value)


def _from_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _write() -> None:
    wanted = to_query(settings()) | ({"run": chosen_run_id()} if chosen_run_id() else {})
    wanted |= {name: _to_text(value) for name, value in _session().choices.items()}
    if changed := {name: v for name, v in wanted.items() if st.query_params.get(name) != v}:
        st.query_params.update(changed)
    for name in {"run", *RunConfig.model_fields} - set(wanted):
        st.query_params.pop(name, None)
