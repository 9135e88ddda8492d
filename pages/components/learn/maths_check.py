"""Check the maths, for the network in the Train page's sidebar."""

import streamlit as st

from engine.checks.report import Report, run_checks
from engine.export.keras.process import has_tensorflow

from .. import navigation
from ..state import address
from ..text import plain
from .screen import halves


def maths_check() -> None:
    config = address.settings()
    with st.container(horizontal=True, vertical_alignment="center"):
        plain_check = st.button("Check by nudging", type="primary", icon=":material/rule:")
        with_keras = st.button("Check against TensorFlow too", disabled=not has_tensorflow())
        if st.button("Change the network", type="tertiary", icon=":material/edit:"):
            navigation.go("train")
    if not has_tensorflow():
        st.caption("The second check needs TensorFlow, which comes with the extra `tensorflow`.")
    st.text(f"Hidden layers: {config.layers or 'none'}")

    left, right = halves()
    with right:
        _explanation()
    with left:
        reports = st.session_state.setdefault("maths-reports", {})
        if plain_check or with_keras:
            text = (
                "Checking. TensorFlow takes a few seconds to start." if with_keras else "Checking"
            )
            bar = st.progress(0.0, text)
            try:
                reports[config] = run_checks(
                    config, keras=with_keras, progress=lambda done: bar.progress(done, text)
                )
            finally:
                bar.empty()
        if config in reports:
            _report(reports[config])
        else:
            st.info(
                "This is the network in the Train page's sidebar. Every gradient in it was "
                "derived by hand. Press **Check by nudging** to see whether they are right."
            )


def _report(report: Report) -> None:
    if report.passed:
        st.success(plain(report.verdict), icon=":material/check_circle:")
    else:
        st.error(plain(report.verdict), icon=":material/error:")
    columns, rows = report.table()
    lines = [columns, ["---"] * len(columns), *(list(map(plain, row)) for row in rows)]
    table = st.container(height=320, border=False)
    table.markdown("\n".join(f"|{'|'.join(line)}|" for line in lines))


def _explanation() -> None:
    st.markdown(
        "**By nudging.** A gradient claims to know how fast JCE changes when a weight does. So "
        "we move the weights a tiny way $h$ up and down, and measure it. This is called a "
        "*finite difference*."
    )
    st.container(key="equation").latex(
        r"d\theta \approx \frac{\mathrm{JCE}(\theta + h) - \mathrm{JCE}(\theta - h)}{2h}"
    )
    st.markdown(
        "A nudge that crosses a corner, such as a ReLU's at zero, is tried again smaller.\n\n"
        "**Against TensorFlow.** Keras gets the same weights and pictures, and works out the "
        "outputs, the gradients and three steps of your optimizer by itself.\n\n"
        "Both use random weights and pictures, and 16-digit numbers. A *relative error* of "
        "1e-09 means that two answers agree to about nine digits."
    )
