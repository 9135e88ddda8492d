"""What the network makes of one picture."""

from html import escape

import numpy as np
import streamlit as st
from PIL import ImageDraw
from streamlit.delta_generator import DeltaGenerator

from engine.data.forms import holds_photos
from engine.errors import GlassnetError
from engine.explain.attribution import nearest_training_images
from engine.explain.diagram import Reading
from engine.pictures.open import Source
from engine.predict.answers import Answer, Number, classify, read_number
from engine.runs.run import Run
from engine.training.model import Model
from engine.training.pretrained import is_pretrained

from ..faults import guard
from ..figures.colours import BLUE, ORANGE
from ..figures.diagram import Subject, network_diagram, steady_units
from ..figures.images import diverging, gallery
from ..state import address
from ..state.choices import kept
from .photo import likeliest, support_map, where_it_looked
from .teaching import teaching

DETAIL = "predict.detail"
DETAILS = ("How it was prepared", "Why this answer", "Wrong? Teach it")


def show_reading(
    run: Run,
    picture: Source | None,
    number: bool,
    hint: str,
    *,
    pad: bool = False,
    live: bool = False,
    headline: DeltaGenerator | None = None,
    below: DeltaGenerator | None = None,
) -> None:
    """The answer, or the hint if there is no picture; the network; then details on request.

    `pad` says that the picture was drawn on one. The answer goes in `headline`, and a photo's
    diagram in `below`, if given. A `live` picture is about to be replaced, so it has no details.
    """
    model, answer, shown = run.model(), None, f'<p class="hint">{hint}</p>'
    try:
        if picture is not None and number:
            shown = _number(read_number(model, picture, pad=pad))
        elif picture is not None:
            answer = classify(model, picture, pad=pad)
            st.session_state["last-picture"] = picture, pad
            shown = _headline(answer, answer.label)
    except GlassnetError as error:
        shown = f'<p class="hint" role="alert">{escape(str(error))}</p>'
    photos = holds_photos(model.info)
    if photos and answer:
        # Other networks' maps take a pass for each place that is covered: too slow to be live.
        mapped = not live or is_pretrained(model.config)
        pictures = where_it_looked(model, answer, with_photo=not live) if mapped else ""
        st.html(f'<div class="photo-reading">{pictures}<div>{shown}{likeliest(answer)}</div></div>')
    else:
        (st if photos else headline or st).html(f'<div class="reading">{shown}</div>')
    if photos and live:
        st.caption("Freeze the picture to see inside the network, or to teach it.")
    elif photos and answer:  # its pictures take the diagram's place on the first screen
        _details(run, model, answer, live)
        with below or st.container():
            _diagram(run, model, answer, 460)
    elif not photos and not number:
        _diagram(run, model, answer, 340 if address.choice(DETAIL) else 490 if headline else 400)
        _details(run, model, answer, live)


def _diagram(run: Run, model: Model, answer: Answer | None, height: int) -> None:
    reading = Reading.of(model, answer.pixels) if answer else None
    subject = Subject.of(model, reading, steady_units(run))
    label = f"it reads {answer.label}" if answer else "waiting for a picture"
    network_diagram("reading-diagram", subject, label=label, height=height)


def _details(run: Run, model: Model, answer: Answer | None, live: bool) -> None:
    detail = kept(st.pills, "Details", DETAIL, None, options=DETAILS, label_visibility="collapsed")
    with st.container():
        if detail and live:
            st.caption("Freeze the picture for this.")
        elif detail == DETAILS[2]:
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
    return (
        f'<div class="answer {"" if reading.sure else "unsure"}" role="status">'
        f'<span>{verdict}</span><strong class="{"long" if len(text) > 5 else ""}" '
        f'data-testid="answer">{escape(text)}</strong> {reading.confidence:.1%} likely'
        f"<small>{escape(reading.reason)}</small></div>"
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
    support = diverging(support_map(model, answer))
    left.caption("Orange supports the answer, blue opposes it.")
    left.html(gallery([pixels, support], ["Picture", "What mattered"], size=110))
    with right, guard():
        st.caption("The training images that look most like it, to the network.")
        dataset = run.dataset()
        rows = nearest_training_images(model, dataset, pixels)
        names = [model.classes[label] for label in dataset.labels[rows]]
        st.html(gallery(dataset.images[rows], names, size=50))
