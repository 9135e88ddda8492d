"""Chapter 6: convolution, forward and back; then channels, pooling and receptive fields."""

import numpy as np
import streamlit as st

from engine.lessons import convolution as lesson
from engine.lessons.convolution import KERNELS, PICTURES
from engine.nn.convolution import Conv
from engine.nn.layer import Array
from engine.nn.pooling import MaxPool
from engine.nn.windows import im2col

from ...figures.diagram import Subject, network_diagram
from ...state.choices import kept
from ..number_grid import in_a_row, number_grid, titled
from ..screen import explain, halves
from ..stepper import shuffle_button, stepper
from . import convolution_figures as figures

SIZE = r"D_{out} = \lfloor (D_{in} + 2p - k)/s \rfloor + 1"
PASSES = {
    "Forward": (
        ("X, padded", "F", "O"),
        "The kernel is $k = 2$ wide. It moves in *strides* of $s$, over an input with $p$ rings "
        "of zeros, the *padding*. A window that would hang over the edge is left out, so the "
        "size rounds down: ⌊ ⌋, or floor. In the code, `P` has one window in each row.",
        rf"O = X * F \qquad {SIZE}",
    ),
    "Back to the kernel": (
        ("X, padded", "dO, spread", "dF"),
        "Later layers hand back $dO$, the slope of JCE for each output. A weight was used once "
        "for every output, so its slope adds up input × $dO$ over all of them: a convolution "
        "again. Places that the stride skipped get a 0, which *spreads* $dO$ out.",
        r"dF = X * dO",
    ),
    "Back to the input": (
        ("dO, spread, padded", "rot180(F)", "dX"),
        "As the kernel slid past, each input met its weights in reverse order, so we turn it "
        "half a circle. *Full* means $k - 1$ rings of zeros round the spread $dO$. We leave $p$ "
        "of them off, as the padding needs no slope.",
        r"dX = dO *_{\text{full}} \operatorname{rot180}(F)",
    ),
}


def on_a_picture() -> None:
    left, right = halves("Slide the kernel along an edge. Then change its numbers.")
    with left, st.container(horizontal=True, vertical_alignment="center"):
        hidden = {"label_visibility": "collapsed"}
        name = kept(st.selectbox, "Picture", "learn.picture", "Digit", options=PICTURES, **hidden)
        first = next(iter(KERNELS))
        kernel = kept(st.selectbox, "Kernel", "learn.kernel", first, options=KERNELS, **hidden)
    words = right.container()
    with right, st.container(horizontal=True, gap="medium"):
        with st.container(width="content"):
            F = _kernel_editor(kernel)
        with st.container():
            s, p = _geometry("picture", 4, 3)
    with left:
        X = lesson.sample_picture(name)
        sliding = lesson.slide(X, F, s, p)
        size = len(sliding.output)
        at = _position(size, f"learn.window-{size}", size // 2 * size + size // 3)
        st.html(figures.pictures(sliding, *at))
        st.html(figures.window_sum(sliding, *at))
    with words:
        explain(
            "A picture $X$ is a grid of numbers. Lay a small grid of weights on it, the *kernel* "
            "$F$. Multiply the numbers that meet, and add them up. Then slide it on. This is "
            "*convolution*, written $*$. The same nine weights serve everywhere, so they find "
            "their pattern wherever it is. Orange is above zero, and blue below.",
            "O = X * F",
            [sliding.worked("O", *at), lesson.worked_size(len(X), len(F), s, p)],
            Conv.forward, part="forward", since="F =",
        )  # fmt: skip


def forward_and_back() -> None:
    left, right = halves("Set the stride and the padding, and follow all three passes.")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            chosen = kept(
                st.segmented_control, "Pass", "learn.pass", "Forward", options=PASSES,
                required=True, label_visibility="collapsed",
            )  # fmt: skip
            seed = shuffle_button("Other numbers", "learn.grid")
        s, p = _geometry("grid", 2, 1)
        names, prose, equation = PASSES[chosen]
        grid, index = lesson.small_grid(seed, s, p), list(PASSES).index(chosen)
        sliding = (grid.forward, grid.kernel_gradient, grid.input_gradient)[index]
        at = _position(len(sliding.output), "learn.cell")
        st.html(figures.grids(sliding, names, *at))
    with right:
        lines = [sliding.worked(names[2], *at), lesson.worked_size(3, 2, s, p)]
        explain(prose, equation, lines, Conv.forward, part="backward" if index else "forward")
        if index:
            st.html(titled("What that code gives", number_grid((grid.dF, grid.dX)[index - 1])))


def channels() -> None:
    parts, O = lesson.two_channels()
    left, right = halves("Move the window. It covers both channels at once.")
    with left:
        at = _position(len(O), "learn.channel-cell")
        for c, part in enumerate(parts, start=1):
            st.html(figures.grids(part, (f"X{c}: channel {c}", f"F{c}", f"O{c}"), *at))
        st.html(titled("O: both added", figures.marked(O, at)))
    with right:
        explain(
            "A colour picture is three grids, or *channels*: red, green and blue. Here there are "
            "two. A *filter* has one kernel for each channel, and adds their results into one "
            "grid. A layer has many filters, and each makes one channel for the next layer.",
            "O = X_1 * F_1 + X_2 * F_2",
            lesson.worked_channels(*at), Conv.forward, part="forward",
        )  # fmt: skip


def pooling() -> None:
    x, y, dx = lesson.pooled()
    left, right = halves("Move from tile to tile. Which number is kept?")
    with left:
        at = _position(len(y), "learn.tile")
        tile = lesson.tile(*at)
        st.html(
            in_a_row(titled("x", figures.marked(x, tile)), "→", titled("y", figures.marked(y, at)))
        )
        st.html(titled("Going back: dx, if every dy is 1", figures.marked(dx, tile)))
    with right:
        explain(
            "*Max pooling* cuts a grid into 2×2 tiles, and keeps the largest number of each. It "
            "remembers that a pattern was found, and forgets exactly where. Only the winner "
            "moved the output, so only the winner gets a slope back.",
            r"y = \max(\text{tile})",
            [lesson.worked_tile(*at)], MaxPool.forward,
        )  # fmt: skip


def receptive_field() -> None:
    left, right = halves("Add layers, and point at the last grids to see what a number sees.")
    with left:
        count = kept(st.slider, "Convolutions", "learn.stack", 2, min_value=1, max_value=3)
        reading, lines = lesson.stacked(count)
        subject = Subject.of(reading.model, reading)
        network_diagram("stack", subject, label="untrained convolutions", height=350)
    with right:
        explain(
            "One number of the first layer sees 3×3 pixels. The next layer looks at several of "
            "those, so it sees more. That patch, $r$ pixels wide, is its *receptive field*. Each "
            "window of width $k$ widens it. The *jump* $j$ is the number of pixels between "
            "neighbours, which every pooling doubles. This network is not trained yet.",
            r"r \leftarrow r + (k - 1) \cdot j",
            lines, im2col,
        )  # fmt: skip


def _geometry(name: str, stride: int, padding: int) -> tuple[int, int]:
    left, right = st.columns(2)
    return (
        kept(left.slider, "Stride s", f"learn.{name}-s", 1, min_value=1, max_value=stride),
        kept(right.slider, "Padding p", f"learn.{name}-p", 0, min_value=0, max_value=padding),
    )


def _position(size: int, choice: str, start: int = 0) -> tuple[int, int]:
    def name(at: int) -> str:
        return f"row {at // size + 1}, column {at % size + 1}"

    return divmod(stepper("Position", size * size, choice, name, start), size)


def _kernel_editor(kernel: str) -> Array:
    F, number = np.array(KERNELS[kernel], float), list(KERNELS).index(kernel)
    for i, row in enumerate(F):
        with st.container(horizontal=True, gap="xsmall", width="content"):
            for j, value in enumerate(row.tolist()):
                name = f"learn.F{number}-{i + 1}{j + 1}"
                row[j] = kept(
                    st.number_input, f"Weight in row {i + 1}, column {j + 1}", name, value,
                    min_value=-99.0, max_value=99.0, step=0.1, format="%g",
                    label_visibility="collapsed", width=80,
                )  # fmt: skip
    return F
