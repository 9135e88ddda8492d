"""The runs that are ticked in Compare's table. The last to be ticked is the chosen run too."""

import streamlit as st

from ..state import address


def ticked_ids() -> list[str]:
    ids = address.choice("compare.ticked", [])
    return [str(each) for each in ids] if isinstance(ids, list) else []


def tick(ids: list[str], *, by_hand: bool = False) -> None:
    """Ticks just these. Unless `by_hand`, the table in the browser is replaced to show them."""
    before = set(ticked_ids())
    new = [each for each in ids if each not in before]
    address.choose("compare.ticked", ids)
    if new or (ids and address.chosen_run_id() not in ids):
        address.choose_run_id((new or ids)[-1])
    if by_hand:
        st.session_state["ticks-changed"] = True
    else:
        st.session_state["ticks-set"] = st.session_state.get("ticks-set", 0) + 1
