"""Correcting a wrong answer, and fine-tuning a copy of the run on the corrections."""

import streamlit as st

from engine.predict.answers import Answer
from engine.runs import control
from engine.runs.fine_tune import forget_examples, keep_example, kept_examples, teach
from engine.runs.run import Run

from .. import address
from ..images import gallery


def teaching(run: Run, answer: Answer | None) -> None:
    classes = run.record.dataset.classes
    with st.container(horizontal=True, vertical_alignment="bottom"):
        right = st.selectbox(
            "The right answer is", range(len(classes)), None, classes.__getitem__, width=220
        )
        pixels = answer.pixels if answer else None
        keep = st.button("Keep this example", disabled=pixels is None or right is None)
        if keep and pixels is not None and right is not None:
            keep_example(run, pixels, right)
    images, labels = kept_examples(run)
    if not len(labels):
        st.caption("Keep a few examples of your style, then teach them to a copy of this run.")
        return
    st.html(gallery(images[-40:], [classes[label] for label in labels[-40:]], size=44))
    with st.container(horizontal=True):
        if st.button("Teach a copy", type="primary", icon=":material/school:"):
            copy = teach(run)
            control.start(copy)
            address.choose_run_id(copy.id)
            st.rerun()
        st.button("Forget these examples", type="tertiary", on_click=forget_examples, args=[run])
