"""A click acts once, and only on the thing that was on screen.

A button's callback notes what the button stood for when it was drawn. The next script run carries
the click out only if it draws a button that stands for the same thing.
"""

from collections.abc import Callable
from hashlib import sha256
from time import monotonic
from typing import Any

import streamlit as st

from ..assets import run_in_browser

REPEAT_SECONDS = 1.0
"""The same click again within this time is impatience, and not a second wish."""


def action_button(
    label: str,
    subject: object = None,
    *,
    name: str = "",
    draw: Callable[..., object] | None = None,
    **options: Any,
) -> bool:
    """`st.button`, for anything that must not happen twice or to something else.

    `subject` is what it acts on, as shown: a run's id, or (layers, index). Its `repr` must be
    steady. `name` tells apart buttons with one label and subject, or stands for a label that
    varies. `draw` is `row.button` or `st.form_submit_button`, where not `st.button`.
    """
    key = "action-" + sha256(repr((name or label, subject)).encode()).hexdigest()[:16]
    (draw or st.button)(label, key=key, on_click=_note, args=[key], **options)
    if options.get("disabled") or not _waiting().pop(key, False):
        return False
    st.session_state["last-action"] = key, monotonic()
    return True


def report_stale_clicks() -> None:
    """At the end of a script run: a click that no button has taken was for something now gone."""
    if _waiting():
        _waiting().clear()
        st.toast("Nothing was done: what you clicked on has changed or gone.", duration="long")


def ignore_double_clicks() -> None:
    """A second click can land on whatever the first has put there. Only the browser can tell."""
    run_in_browser("clicks")


def _note(key: str) -> None:
    last, when = st.session_state.get("last-action", ("", 0.0))
    if key != last or monotonic() - when > REPEAT_SECONDS:
        _waiting()[key] = True


def _waiting() -> dict[str, bool]:
    waiting: dict[str, bool] = st.session_state.setdefault("waiting-clicks", {})
    return waiting


def new_click(chart_key: str) -> dict[str, Any] | None:
    """The point of a chart clicked since the last rerun. Call it before drawing the chart."""
    click: dict[str, Any] | None = st.session_state.get(chart_key, {}).get("clicked")
    seen, st.session_state["seen-click"] = st.session_state.get("seen-click"), click
    return None if click == seen else click
