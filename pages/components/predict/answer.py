"""What the network makes of one picture."""

from html import escape

import numpy as np
import streamlit as st
from PIL import ImageDraw

from engine.errors import GlassnetError
from engine.explain.attribution import nearest_training_images, occlusion_map
from engine.predict.answers import Answer, Number, classify, read_number
from engine.runs.run import Run
from engine.training.model import Model

from ..colours import BLUE, ORANGE
from ..faults import guard
from ..images import bars, diverging, gallery
from .teaching import teaching

DETAILS = ("How it was prepared", "Why this answer", "Wrong? Teach it")


def show_reading(run: Run, picture: bytes | None, number: bool, hint: str) -> None:
    """The answer, or the hint if there is no picture; then the details on request."""
    model, answer, shown = run.model(), None, f'<p class="hint">{hint}</p>'
    try:
        if picture is not None and number:
            shown = _number(read_number(model, picture))
        elif picture is not None:
            answer = classify(model, picture)
            st.session_state["last-picture"] = picture
            shown = _headline(answer, answer.label) + bars(answer.probabilities)
    except GlassnetError as error:
        shown = f'<p class="hint" role="alert">{escape(str(error))}</p>'
    st.html(f'<div class="reading">{shown}</div>')
    if number:
        return
    detail = st.pills("Details", DETAILS, key="detail", label_visibility="collapsed")
    if detail == DETAILS[2]:
        teaching(run, answer)
    elif detail and answer is None:
        st.caption("This shows once there is an answer.")
    elif detail == DETAILS[0] and answer:
        titles, stages = zip(*answer.prepared.stages, strict=True)
        st.html(gallery(stages, titles, size=110))
    elif detail and answer:
        _why(run, model, answer)


def _headline(reading: Answer | Number, text: str) -> str:
    verdict = "It reads" if reading.sure else "Not sure. Its best guess is"
    seen = (
        gallery([reading.pixels], ["What it sees"], size=112) if isinstance(reading, Answer) else ""
    )
    return (
        f'<div class="answer"><div class="{"" if reading.sure else "unsure"}" role="status">'
        f'{verdict}<strong data-testid="answer">{escape(text)}</strong>'
        f"{reading.confidence:.1%} likely</div>{seen}</div>"
    )


def _number(number: Number) -> str:
    picture = number.picture.convert("RGB")
    pen = ImageDraw.Draw(picture)
    for box, digit in number.digits:
        pen.rectangle(
            box, outline=BLUE if digit.sure else ORANGE, width=1 + max(picture.size) // 300
        )
    picture.thumbnail((640, 320))
    digits = [digit for _, digit in number.digits]
    captions = [digit.label + ("" if digit.sure else "?") for digit in digits]
    return (
        _headline(number, number.text)
        + gallery([np.asarray(picture)], ["A box round each digit"], size=140)
        + gallery([digit.pixels for digit in digits], captions, size=44)
    )


def _why(run: Run, model: Model, answer: Answer) -> None:
    pixels = answer.pixels
    left, right = st.columns([2, 3])
    support = diverging(occlusion_map(model, pixels, answer.index))
    left.caption("Orange supports the answer, blue opposes it.")
    left.html(gallery([pixels, support], ["Picture", "What mattered"], size=110))
    with right, guard():
        st.caption("The training images that look most like it, to the network.")
        dataset = run.dataset()
        rows = nearest_training_images(model, dataset, pixels)
        names = [model.classes[label] for label in dataset.labels[rows]]
        st.html(gallery(dataset.images[rows], names, size=50))
