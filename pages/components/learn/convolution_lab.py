"""Sliding a kernel by hand: forwards over a picture, then backwards on a small grid."""

import numpy as np
import streamlit as st

from engine.lessons.convolution import KERNELS, PICTURES, Sliding, sample_picture, slide, small_grid
from engine.lessons.source import excerpt
from engine.nn.convolution import Conv
from engine.nn.layer import Array
from engine.nn.windows import col2im, im2col

from . import convolution_figures as figures
from .number_grid import number_grid, titled
from .stepper import stepper

PASSES = ("Forward", "Gradient of the kernel", "Gradient of the input")
EQUATIONS = (
    r"O = X * F",
    r"\frac{\partial L}{\partial F} = X * \frac{\partial L}{\partial O}",
    r"\frac{\partial L}{\partial X} = \frac{\partial L}{\partial O} *_{\text{full}}"
    r"\operatorname{rot180}(F)",
)
NAMES = (("X", "F", "O"), ("X", "∂L/∂O", "∂L/∂F"), ("∂L/∂O, padded", "rot180(F)", "∂L/∂X"))
PROSE = (
    "A 2×2 kernel fits on a 3×3 input in four places, so the output is 2×2. Later layers turn it "
    "into a loss $L$, and hand back $\\partial L/\\partial O$: for each output, how fast the loss "
    "would rise if that number grew. The next two views carry this further back.",
    "Each weight was used four times, on a different input each time. Its gradient adds up those "
    "four inputs, each times the gradient of the output that it went into. That is a convolution "
    "again, with $\\partial L/\\partial O$ as the kernel.",
    "Each input went into up to four outputs, through a different weight each time. As the kernel "
    "slid forwards, the input met its weights in reverse order, so we turn the kernel half a "
    "circle. *Full* means padding with zeros, which lets it reach the corners.",
)
CODE_NOTES = (
    "`P` has one window of the input in each row, so the convolution is one matrix product.",
    "`P` has one window of the input in each row. Its product with `dO` adds up every window, "
    "each times the gradient of its output.",
    "Each window gets the kernel, times the gradient of its output. `col2im` adds the windows "
    "back where they came from. A pixel thus meets the kernel's numbers in reverse order, which "
    "is the half turn.",
)


def convolution_lab() -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        st.markdown(
            "Lay the kernel $F$ on the picture, multiply the numbers that meet, and add them up. "
            "Then slide it on. The same nine weights serve everywhere."
        )
        with st.container(horizontal=True):
            kernel = st.selectbox("Kernel", KERNELS, key="kernel", persist_state="session")
            name = st.selectbox("Picture", PICTURES, key="lab-picture", persist_state="session")
        F, X = _kernel_editor(kernel), sample_picture(name)
        with st.container(horizontal=True, gap="medium"):
            s = st.slider(
                "Stride s: how far it slides", 1, 4, key="stride", persist_state="session"
            )
            p = st.slider("Padding p: zeros added", 0, 3, key="padding", persist_state="session")
        sliding = slide(X, F, s, p)
        st.container(key="equation").latex(
            r"\begin{aligned} D_{out} &= \lfloor (D_{in} + 2p - k)/s \rfloor + 1 \\"
            rf"&= \lfloor ({len(X)} + 2 \cdot {p} - {len(F)})/{s} \rfloor + 1"
            rf"= {len(sliding.output)} \end{{aligned}}"
        )
        st.caption("⌊ ⌋ rounds down: a window that would hang over the edge is left out.")
    with left:
        size = len(sliding.output)
        row, column = _position(sliding, "window", start=size // 2 * size + size // 3)
        st.html(figures.pictures(sliding, row, column))
        st.html(figures.window_sum(sliding, row, column))


def backward_lab() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.segmented_control(
            "Pass",
            PASSES,
            default=PASSES[0],
            required=True,
            key="pass",
            persist_state="session",
            label_visibility="collapsed",
        )
        if st.button("Other numbers", icon=":material/shuffle:"):
            st.session_state["grid"] = st.session_state.get("grid", 0) + 1
    index, grid = PASSES.index(chosen), small_grid(st.session_state.get("grid", 0))
    sliding = (grid.forward, grid.kernel_gradient, grid.input_gradient)[index]
    left, right = st.columns(2, gap="large")
    with left:
        row, column = _position(sliding, "cell")
        st.html(figures.grids(sliding, NAMES[index], row, column))
    with right:
        st.container(key="equation").latex(EQUATIONS[index])
        st.markdown(PROSE[index])
        if index:
            own = number_grid((grid.dF, grid.dX)[index - 1])
            st.html(titled("What the engine's backward pass gives", own))
    with st.expander("The engine's code, which also handles any stride, padding and channels"):
        st.caption(CODE_NOTES[index])
        source = excerpt(Conv.forward, "backward" if index else "forward")
        if windows := (im2col, None, col2im)[index]:
            source += f"\n\n{excerpt(windows)}"
        st.container(key="source").code(source, wrap_lines=True)


def _position(sliding: Sliding, key: str, start: int = 0) -> tuple[int, int]:
    size = len(sliding.output)

    def name(at: int) -> str:
        return f"row {at // size + 1}, column {at % size + 1}"

    return divmod(stepper("Position", size * size, key, name, start), size)


def _kernel_editor(kernel: str) -> Array:
    F = np.array(KERNELS[kernel], float)
    with st.container(gap="xsmall"):
        for i, row in enumerate(F):
            with st.container(horizontal=True, gap="xsmall"):
                for j, value in enumerate(row.tolist()):
                    row[j] = st.number_input(
                        f"Weight in row {i + 1}, column {j + 1}",
                        -99.0,
                        99.0,
                        value,
                        step=0.1,
                        format="%g",
                        key=f"weight-{kernel}-{i}-{j}",
                        persist_state="session",
                        label_visibility="collapsed",
                        width=80,
                    )
    return F
