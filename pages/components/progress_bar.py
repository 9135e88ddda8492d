"""A progress bar for work that is slow at first, and then cached."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TypeVar

import streamlit as st

Item = TypeVar("Item")
Result = TypeVar("Result")
UNNOTICED_SECONDS = 0.2


def with_progress(text: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The bar shows only if the work takes long enough to be noticed."""
    place, began, results = st.empty(), perf_counter(), []
    for done, item in enumerate(items):
        if perf_counter() - began > UNNOTICED_SECONDS:
            place.progress(done / len(items), text)
        results.append(work(item))
    place.empty()
    return results
