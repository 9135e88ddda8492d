"""Chapter 4: gradient descent."""

from typing import Any

import streamlit as st

from engine.lessons.descent import AXIS, RATES, STEPS, Descent, descend, surface
from engine.lessons.worked import number
from engine.nn.optimizers import GradientDescent

from ...figures.chart import chart
from ...figures.colours import BLUE, GREY, ORANGE
from ...state.choices import kept
from ..screen import explain, halves


def loss_surface() -> None:
    left, right = halves("Find a learning rate that reaches the bottom. Then go too far.")
    with left:
        rate, moment = st.columns(2)
        alpha = kept(rate.select_slider, "Learning rate α", "learn.alpha", 0.1, options=RATES)
        step = kept(
            moment.slider, "Step to work out", "learn.step", 1, min_value=1, max_value=STEPS
        )
        descent = descend(alpha)
        chart(_figure(descent, step), "surface", height=310, label="The path over the loss surface")
        st.markdown(descent.verdict)
    with right:
        before, after = map(number, descent.losses[step - 1 : step + 1])
        explain(
            "This neuron has one weight $w$ and one bias $b$. The map shows its JCE on eight "
            "examples for every choice of the two, like hills round a valley. Learning is walking "
            "downhill.\n\nThe slope $dw$ says how fast JCE rises as $w$ grows, and $db$ the same "
            "for $b$. Together they are the *gradient*. Each step goes against it, and the "
            f"*learning rate* $\\alpha$ sets how far. Step {step} takes JCE from **{before}** to "
            f"**{after}**.",
            r"w \leftarrow w - \alpha \cdot dw \qquad b \leftarrow b - \alpha \cdot db",
            descent.worked(step - 1), GradientDescent.step,
        )  # fmt: skip


def _figure(descent: Descent, step: int) -> dict[str, Any]:
    hills = {
        "type": "contour", "x": AXIS, "y": AXIS, "z": surface().round(4).tolist(),
        "colorscale": [[0, f"{BLUE}00"], [1, BLUE]], "line": {"color": GREY, "width": 0.5},
        "contours": {"start": 0.55, "end": 4.55, "size": 0.4}, "showscale": False,
        "hovertemplate": "w %{x}, b %{y}: JCE %{z}<extra></extra>",
    }  # fmt: skip
    w, b = descent.path.T.tolist()
    line = {"type": "scatter", "mode": "lines+markers", "hoverinfo": "skip"}
    whole = line | {"x": w, "y": b, "line": {"color": ORANGE, "width": 1.5}, "marker": {"size": 5}}
    one = line | {"x": w[step - 1 : step + 1], "y": b[step - 1 : step + 1], "marker": {"size": 10}}
    span = {"range": [AXIS[0], AXIS[-1]], "showgrid": False, "zeroline": False}
    layout = {
        "xaxis": span | {"title": {"text": "Weight w"}},
        "yaxis": span | {"title": {"text": "Bias b"}},
        "annotations": [{"x": w[0], "y": b[0], "text": "Start", "showarrow": False, "yshift": 16}],
        "title": {"text": "Stronger blue is higher JCE", "font": {"size": 13}},
        "showlegend": False,
        "hovermode": "closest",
    }
    return {"data": [hills, whole, one | {"line": {"color": ORANGE, "width": 4}}], "layout": layout}
