"""The weights that read a row's features, as a small table of colours."""

from collections.abc import Sequence
from html import escape

import numpy as np

from engine.nn.layer import Array

from .images import data_uri, diverging

MOST_UNITS = 32


def named_weights(W: Array, names: Sequence[str], most: int) -> str:
    """HTML for W, (inputs, units): a line for each of the inputs that weigh most."""
    heaviest = np.argsort(-np.linalg.norm(W, axis=1), kind="stable")[:most]
    shown = np.nan_to_num(W[heaviest, :MOST_UNITS])
    lines = "".join(
        f'<span title="{escape(names[index])}">{escape(names[index])}</span>'
        f'<img class="crisp" alt="" src="{data_uri(colours[None])}">'
        for index, colours in zip(heaviest, diverging(shown), strict=True)
    )
    note = (
        f"The {len(shown)} heaviest of {len(W):,} inputs. " * (len(shown) < len(W))
        + "A column for each unit"
        + f" (the first {MOST_UNITS})" * (W.shape[1] > MOST_UNITS)
        + f". Blue is negative and orange positive, up to ±{abs(shown).max():.2g}."
    )
    return f'<div class="named-weights">{lines}</div><small class="hint">{note}</small>'
