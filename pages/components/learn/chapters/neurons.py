"""Chapters 1 and 2: a neuron, and a layer."""

import streamlit as st

from engine.data.dataset import Dataset
from engine.lessons import neurons as lesson
from engine.nn.activations import ReLU
from engine.nn.dense import Dense
from engine.training.model import Model

from ...figures.diagram import plane_diagram
from ...state import address
from ...state.choices import kept
from ..screen import explain, halves, task

NEURON = r"z = x \cdot w_1 + y \cdot w_2 + b"
ACTIVATIONS = {"No activation": "", "ReLU": "relu"}
WIDE = (3, 2)


def one_neuron() -> None:
    _lone_neuron(
        "neuron", "blobs", "Drag the two weights up or down, until a line separates the colours.",
        "A point is two numbers: $x$ across and $y$ up. A *neuron* multiplies each by a "
        "*weight* $w$, and adds a *bias* $b$. If the sum $z$ is above 0 it says orange, and "
        "otherwise blue. Where $z = 0$ is a straight line.\n\nThe *sigmoid* squeezes $z$ into "
        "a probability ($e$ is about 2.718). For the point (2, 3):",
        rf"{NEURON} \qquad \text{{orange}} = \frac{{1}}{{1 + e^{{-z}}}}",
    )  # fmt: skip


def one_line() -> None:
    _lone_neuron(
        "line", "xor", "Drag the weights again. How many of these can you get right?",
        "This pattern is called *XOR*: a point is orange if one of its numbers is negative, "
        "but not both.\n\nNo weights can do it. Take one point from each corner, making a "
        "square. A line with both blue corners on one side has the square's middle on that "
        "side too. The same goes for orange, and the middle cannot be on both sides.\n\n"
        "For the point (2, 3), which should be blue:",
        NEURON,
    )  # fmt: skip


def _lone_neuron(name: str, points: str, to_do: str, prose: str, equation: str) -> None:
    dataset, (left, right) = lesson.scattered(points), halves(to_do, WIDE)
    with left:
        model = _draggable(name, lesson.neuron(dataset), dataset)
    with right:
        explain(prose, equation, lesson.worked_point(model), Dense.forward, part="forward")


def hidden_layer() -> None:
    dataset, (left, right) = lesson.scattered("xor"), halves(widths=WIDE)
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            task("Switch the activation on. The weights stay the same.")
            chosen = kept(
                st.segmented_control, "Activation", "learn.activation", "No activation",
                options=ACTIVATIONS, required=True, label_visibility="collapsed",
            )  # fmt: skip
        model = _draggable("layer", lesson.layer(dataset, ACTIVATIONS[chosen]), dataset)
    with right:
        explain(
            "A *hidden layer* is several neurons, or *units*, that feed another. But a sum of "
            "straight lines is still straight. An *activation* adds a bend: *ReLU* turns negative "
            "sums into 0. Bends can add up to any shape. For the point (2, 3):",
            rf"a = \max({NEURON[4:]},\ 0)" if ACTIVATIONS[chosen] else f"a = {NEURON[4:]}",
            lesson.worked_point(model), ReLU.forward, part="forward",
        )  # fmt: skip


def _draggable(name: str, start: Model, dataset: Dataset) -> Model:
    choice = f"learn.{name}-weights"

    def keep(dragged: Model) -> None:
        address.choose(choice, [round(weight, 2) for weight in dragged.weights.tolist()])

    model = lesson.with_weights(start, address.choice(choice))
    with st.container(key="draggable"):
        plane_diagram(name, model, dataset, label="weights to drag", height=400, on_drag=keep)
    right, count = lesson.right_answers(model, dataset, dataset.train), len(dataset.train)
    with st.container(horizontal=True, vertical_alignment="center"):
        done = ":green[**Done.**] " * (right == count)
        st.markdown(f"{done}**{right} of {count}** points are on the right side.", width="stretch")
        st.button("Start again", type="tertiary", on_click=address.choose, args=[choice, None])
    return model
