"""Correcting a wrong answer, and fine-tuning a copy of the run on the corrections."""

import streamlit as st

from engine.predict.answers import Answer
from engine.runs import control
from engine.runs.fine_tune import example_id, forget_example, keep_example, kept_examples, teach
from engine.runs.run import Run

from ..faults import fragment, guard
from ..state import address
from ..state.clicks import action_button
from ..state.removal import put_back_button, removable_pictures, removable_row
from ..text import plain


def teaching(run: Run, answer: Answer | None) -> None:
    classes = run.record.dataset.classes
    with st.container(horizontal=True, vertical_alignment="bottom"), guard():
        right = st.selectbox(
            "The right answer is", range(len(classes)), None, classes.__getitem__, width=220
        )
        subject = run.id, answer and example_id(answer.pixels), right
        keep = action_button("Keep this example", subject, disabled=not answer or right is None)
        if keep and answer and right is not None:
            keep_example(run, answer.pixels, right)
    key = f"examples-{run.id}"
    above = st.container()
    removable_pictures(key, lambda: _examples(run), lambda name: forget_example(run, name))
    count = len(kept_examples(run)[1])
    copies: dict[Run, Run] = st.session_state.setdefault("copies-being-taught", {})
    with above, st.container(horizontal=True, vertical_alignment="center"), guard():
        if action_button(
            "Teach a copy", run.id, type="primary", icon=":material/school:",
            disabled=not count or run in copies,
        ):  # fmt: skip
            copies[run] = teach(run)
            control.start(copies[run])
            st.rerun()
        put_back_button(key)
        if run in copies:
            fragment(_wait_for_copy, every=0.5)(run, copies)
        elif fault := st.session_state.pop("not-taught", ""):
            st.error(plain(fault))
        elif not count:
            st.caption("Keep a few examples of your style, then teach them to a copy of this run.")


def _examples(run: Run) -> str:
    """Each with its right answer, and whether this run gives that."""
    images, labels = kept_examples(run)
    if not len(labels):
        return ""
    model = run.model()
    names, answers = model.classes, model.logits(images).argmax(axis=1)
    captions = [
        f"✓ {names[right]}" if given == right else f"{names[right]}, read as {names[given]}"
        for right, given in zip(labels, answers, strict=True)
    ]
    return removable_row("Examples", zip(map(example_id, images), images, captions, strict=True))


def _wait_for_copy(run: Run, copies: dict[Run, Run]) -> None:
    """The page stays with the original meanwhile, so the picture is there to try on the copy."""
    copy = copies.get(run)
    state = copy.state() if copy and copy.folder.exists() else None
    if copy and state and state.active:
        doing = "is waiting for its turn" if state.status == "queued" else "is learning"
        st.caption(plain(f'"{copy.name}" {doing}. It will answer here when it is done.'))
        return
    copies.pop(run, None)
    if copy and state and state.status == "finished":
        address.choose_run_id(copy.id)
    else:
        st.session_state["not-taught"] = (
            f"The copy did not finish. {state.message if state else ''}"
        )
    st.rerun()
