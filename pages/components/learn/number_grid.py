"""Small arrays as HTML in which every number can be read, for `st.html`."""

from collections.abc import Sequence
from html import escape

import numpy as np

from engine.lessons.worked import number
from engine.nn.layer import Array

from ..assets import WEB
from ..figures.colours import BLUE, ORANGE
from ..figures.images import data_uri

STYLE = WEB / "lesson.css"


def number_grid(
    values: Array,
    marked: Array | None = None,
    *,
    digits: int = 4,
    columns: Sequence[str] = (),
    heads: Sequence[str] | Array = (),
) -> str:
    """Orange above zero and blue below, with `marked` cells boxed. `heads` are text or pictures."""
    strength = np.rint(150 * abs(values) / (abs(values).max() or 1)).astype(int)
    titles = "".join(map(_head, ["", *columns] if len(heads) else columns))
    rows = [f"<tr>{titles}</tr>"] if columns else []
    for i, row in enumerate(values):
        cells = [_head(heads[i])] if len(heads) else []
        for j, value in enumerate(row):
            kind = "marked" if marked is not None and marked[i, j] else ""
            colour = f"{ORANGE if value > 0 else BLUE}{strength[i, j]:02x}"
            shown = number(round(value, digits))
            cells.append(f'<td class="{kind}" style="background:{colour}">{shown}</td>')
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f'<table class="numbers {"wide" if values.shape[1] > 5 else ""}">{"".join(rows)}</table>'


def _head(head: str | Array) -> str:
    shown = escape(head) if isinstance(head, str) else f'<img alt="" src="{data_uri(head)}">'
    return f"<th>{shown}</th>"


def framed(pixels: Array, part: tuple[slice, slice], alt: str) -> str:
    """A picture with a frame round a part of it."""
    (rows, columns), (height, width) = part, pixels.shape[:2]
    place = (
        f"top:{rows.start / height:.2%};height:{(rows.stop - rows.start) / height:.2%};"
        f"left:{columns.start / width:.2%};width:{(columns.stop - columns.start) / width:.2%}"
    )
    return (
        f'<div class="framed"><img class="crisp" alt="{escape(alt)}" src="{data_uri(pixels)}">'
        f'<i style="{place}"></i></div>'
    )


def titled(title: str, html: str) -> str:
    return f'<div class="titled"><small>{escape(title)}</small>{html}</div>'


def in_a_row(*parts: str) -> str:
    """HTML parts side by side. A part of one character is a sign between its neighbours."""
    return f'<div class="sum">{"".join(f"<b>{p}</b>" if len(p) == 1 else p for p in parts)}</div>'
