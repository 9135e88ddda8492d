"""Chapter 3: softmax and JCE."""

import streamlit as st

from engine.lessons.scores import ANIMALS, chances, worked_scores
from engine.nn.loss import jce, softmax

from ...figures.chart import chart
from ...figures.colours import BLUE, GREY
from ...state.choices import kept
from ..screen import explain, halves


def scores() -> None:
    left, right = halves("The right answer is cat. Move the scores until JCE is below 0.1.")
    with left:
        Z = [
            kept(column.slider, f"Score Z for {animal}", f"learn.{animal}", start,
                 min_value=-3.0, max_value=3.0, step=0.1, format="%.1f")
            for column, animal, start in zip(st.columns(3), ANIMALS, (0.5, 1.5, -1.0), strict=True)
        ]  # fmt: skip
        bars = {
            "type": "bar", "x": ANIMALS, "y": chances(Z), "marker": {"color": [BLUE, GREY, GREY]},
            "texttemplate": "%{y:.1%}", "textposition": "outside", "cliponaxis": False,
            "hoverinfo": "skip",
        }  # fmt: skip
        axis = {"title": {"text": "Probability A"}, "range": [0, 1], "tickformat": ".0%"}
        figure = {"data": [bars], "layout": {"yaxis": axis, "showlegend": False}}
        chart(figure, "chances", height=280, label="The probability of each animal")
        if (lines := worked_scores(Z))[-1].value < 0.1:
            st.markdown(":green[**Done.**] Only the gaps between the scores matter.")
    with right:
        explain(
            "A network ends with one score for each class. *Softmax* turns them into "
            "probabilities: raise $e$ (about 2.718) to each, and divide by the total. *JCE* says "
            "how wrong they are. It is $-\\ln$ of the right class's probability, averaged over "
            "the $n$ examples: 0 when sure and right, large when sure and wrong. ($\\ln$ undoes "
            "$e^x$; both are on a calculator.)",
            r"A_k = e^{Z_k} / \text{total} \qquad \mathrm{JCE} = \text{mean of } "
            r"(-\ln A_\text{right})",
            lines, softmax, jce,
        )  # fmt: skip
