"""Chapter 8: going deep."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.lessons.depth import MOST_LAYERS, journey, normalised, worked_shortcut
from engine.nn.activations import Sigmoid
from engine.nn.batchnorm import BatchNorm
from engine.nn.blocks import Residual

from ...figures.chart import chart
from ...figures.colours import BLUE, ORANGE
from ...state.choices import kept
from ..screen import explain, halves


def vanishing() -> None:
    depth, right = _journeys("Add layers. How much of the gradient reaches the first one?", "relu")
    with right:
        explain(
            "Going back, the chain rule multiplies by one factor for each layer: its weights' "
            "effect, times its activation's slope. A sigmoid's slope is at most ¼, and many small "
            "factors make almost nothing. The gradient *vanishes*, and the first layers stop "
            "learning. A ReLU's slope is 1 wherever it is on, which is why deep networks use it.",
            r"dZ = dA \circ A \circ (1 - A) \qquad A(1 - A) \le \tfrac14",
            journey("sigmoid", depth).worked(), Sigmoid.forward, part="backward",
        )  # fmt: skip


def batch_normalisation() -> None:
    left, right = halves("Make one unit's sums larger. What happens to its outputs?")
    with left:
        stretch = kept(st.slider, "Times larger", "learn.stretch", 1, min_value=1, max_value=5)
        x, y, lines = normalised(stretch)
        bars = [
            {"type": "bar", "name": name, "x": [1, 2, 3, 4], "y": values.tolist(),
             "marker": {"color": colour}, "texttemplate": "%{y:.2~f}", "textposition": "outside"}
            for name, values, colour in (("x, going in", x, BLUE), ("y, coming out", y, ORANGE))
        ]  # fmt: skip
        layout = {"xaxis": {"title": {"text": "Example"}, "dtick": 1}, "yaxis": {"range": [-6, 50]}}
        chart({"data": bars, "layout": layout}, "batch", height=360, label="Before and after")
    with right:
        explain(
            "Over many layers, numbers drift too large or too small. *Batch normalisation* takes "
            "off the batch's mean $\\mu$ and divides by its spread $\\sigma$. The network learns "
            "$\\gamma$ and $\\beta$, which start at 1 and 0. The 0.001 keeps $\\sigma$ above 0.",
            r"y = \gamma \cdot (x - \mu)/\sigma + \beta",
            lines, BatchNorm.forward, part="forward", since="sigma =",
        )  # fmt: skip


def shortcuts() -> None:
    to_do = "Add layers again, now with a shortcut round each."
    depth, right = _journeys(to_do, "sigmoid, with shortcuts")
    with right:
        explain(
            "A *residual block* adds its input to what its layers $f$ make of it. Going back, the "
            "gradient then has two ways: through the layers, $f'$, and round them, untouched. "
            "However little the layers let through, the shortcut still delivers.",
            r"y = x + f(x) \qquad dx = dy + f'(dy)",
            worked_shortcut(depth), Residual.forward,
        )  # fmt: skip


def _journeys(to_do: str, other: str) -> tuple[int, DeltaGenerator]:
    """Draws the left half. Gives the number of layers, and the right."""
    left, right = halves(to_do)
    depth: int = kept(left.slider, "Layers", "learn.depth", 3, min_value=1, max_value=MOST_LAYERS)
    lines = [
        {"type": "scatter", "name": block, "y": journey(block, depth).sizes}
        for block in (other, "sigmoid")
    ]
    size = {"type": "log", "range": [-7, 1], "tickformat": ".7~f", "dtick": 1}
    layout = {
        "xaxis": {
            "title": {"text": "Layers gone back through"},
            "range": [-0.2, MOST_LAYERS + 0.2],
        },
        "yaxis": {"title": {"text": "Size of the gradient"}, **size},
    }
    with left:
        chart({"data": lines, "layout": layout}, "journeys", height=360, label="Gradient by layer")
    return depth, right
