"""Clicks on a chart, as a second way to set a control that the keyboard can reach too."""

from typing import Any

import streamlit as st


def new_click(chart_key: str) -> dict[str, Any] | None:
    """The point clicked since the last rerun, if any. Call it before drawing the chart."""
    click: dict[str, Any] | None = st.session_state.get(chart_key, {}).get("clicked")
    seen, st.session_state["seen-click"] = st.session_state.get("seen-click"), click
    return None if click == seen else click
