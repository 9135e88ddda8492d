"""A progress bar for work that is slow at first, and then cached.

Each report is also a chance for Streamlit to end the work, if the user has left.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import TypeVar

import streamlit as st

from engine.explain.budget import OnProgress

Item = TypeVar("Item")
Result = TypeVar("Result")
UNNOTICED_SECONDS = 0.2


@contextmanager
def progress_bar(text: str) -> Iterator[OnProgress]:
    """The bar shows only if the work takes long enough to be noticed."""
    place, began = st.empty(), perf_counter()

    def report(done: float) -> None:
        if perf_counter() - began > UNNOTICED_SECONDS:
            place.progress(done, text)

    try:
        yield report
    finally:
        place.empty()


def with_progress(text: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    results = []
    with progress_bar(text) as report:
        for done, item in enumerate(items):
            report(done / len(items))
            results.append(work(item))
    return results
