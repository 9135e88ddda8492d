"""Removing the user's pictures one at a time, and putting them back."""

from collections.abc import Callable, Iterable
from html import escape
from itertools import count

import streamlit as st

from engine.nn.layer import Array

from ..assets import web_component
from ..faults import guard
from ..figures.images import thumbnail_uri
from .clicks import action_button

PutBack = Callable[[], None]
_removable = web_component("removable", isolate_styles=False)
_numbers = count()


def removable_row(title: str, pictures: Iterable[tuple[str, Array, str]]) -> str:
    """HTML for `removable_pictures`. Each picture is its id, its image and a caption."""
    items = [
        f'<li><img class="{"crisp" * (len(image) <= 48)}" alt="{escape(title)}" '
        f'src="{thumbnail_uri(image)}">{escape(caption)}'
        f'<button data-id="{escape(name)}" aria-label="Remove {escape(title)} {place}">×</button>'
        "</li>"
        for place, (name, image, caption) in enumerate(pictures, 1)
    ]
    return f"<p><b>{escape(title)}</b> <small>{len(items):,}</small></p><ul>{''.join(items)}</ul>"


def removable_pictures(key: str, rows: Callable[[], str], remove: Callable[[str], PutBack]) -> None:
    """Rows of pictures with a cross on each. `remove` takes a picture's id."""
    state = st.session_state
    asked: list[str] = state.setdefault(f"{key}-asked", [])
    with st.container():
        while asked:
            with guard():
                removed(key, remove(asked.pop(0)))
    _removable(key=key, data=rows(), on_removed_change=lambda: asked.append(state[key]["removed"]))


def removed(key: str, put_back: PutBack) -> None:
    """Notes a removal, for `put_back_button`."""
    _removals(key).append((next(_numbers), put_back))


def put_back_button(key: str) -> None:
    """Undoes the removals under `key`, the latest first."""
    removals = _removals(key)
    if removals and action_button(
        "Put it back", removals[-1][0], type="tertiary", icon=":material/undo:"
    ):
        with guard():
            removals.pop()[1]()
            st.rerun()


def _removals(key: str) -> list[tuple[int, PutBack]]:
    removals: list[tuple[int, PutBack]] = st.session_state.setdefault(f"{key}-removals", [])
    return removals
