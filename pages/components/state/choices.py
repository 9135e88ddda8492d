"""Widgets whose value outlasts a change of tab or page, and a reload."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from streamlit.elements.lib.mutable_tab_container import TabContainer

from . import address
from .widget_keys import showing


def kept(widget: Callable[..., Any], label: str, name: str, default: Any, **arguments: Any) -> Any:
    """Draws a Streamlit widget whose value is `address.choice(name)`, and returns that value.

        unit = kept(st.number_input, "Unit", "inspect.unit", 0, min_value=0, max_value=9)
        part = kept(st.pills, "Images", "evaluate.part", "test", options=parts, required=True)

    A choice that does not fit today's options or limits shows as `default`, and is not forgotten.
    """
    value = _fitted(address.choice(name, default), default, arguments)
    if widget.__name__ in ("selectbox", "radio"):
        start = {"index": None if value is None else list(arguments["options"]).index(value)}
    elif widget.__name__ in ("pills", "segmented_control", "multiselect"):
        start = {"default": value}
    else:
        start = {"value": value}
    return widget(
        label, **start, **_binding(name, value, arguments.pop("on_change", None)), **arguments
    )


def kept_tabs(
    name: str, labels: Sequence[str], on_change: Callable[[], object] | None = None
) -> Sequence[TabContainer]:
    """st.tabs, for a name like "inspect.view". Draw only the tab that is `open`."""
    label = _fitted(address.choice(name), labels[0], {"options": labels})
    binding, state = _binding(name, label, on_change), st.session_state
    if binding["key"] not in state:  # tabs with another default are new tabs, and lose the focus
        state[f"{name}-first"] = label
    return st.tabs(
        labels, default=_fitted(state[f"{name}-first"], label, {"options": labels}), **binding
    )


def _binding(name: str, value: Any, then: Callable[[], object] | None) -> dict[str, Any]:
    if name.endswith(".view") and address.choice(name) is None:
        address.choose(name, value)  # so that Back can return to it

    def store(chosen: Any) -> None:
        address.choose(name, chosen)
        if then:
            then()

    return showing(name, value, store)


def _fitted(value: Any, default: Any, arguments: dict[str, Any]) -> Any:
    if "options" in arguments:
        options = list(arguments["options"])
        if not isinstance(default, list):
            return options[options.index(value)] if value in options else default
        return [each for each in value if each in options] if isinstance(value, list) else default
    if type(value) is not type(default):
        return default
    low, high = arguments.get("min_value", value), arguments.get("max_value", value)
    return value if low <= value <= high else default
