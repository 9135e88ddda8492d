"""Drawing or photographing a dataset, a picture at a time."""

import re

import streamlit as st

from engine.data.drawn import Sketchbook, sketchbooks, start_sketchbook
from engine.errors import GlassnetError, describe
from engine.runs.transfer import recipe_from, starting_points
from engine.training.recipes import recipe

from .. import address, navigation
from ..canvas import canvas, drawing, wipe
from ..faults import fragment, guard
from ..run_picker import begin, run_labels
from ..text import plain
from .dataset_browser import delete_button
from .dataset_figures import drawing_rows

ENOUGH = 10
COMMAS = r"[,，、]"
KINDS = ("Drawings or writing", "Photos of things")


def draw() -> None:
    books, state = sketchbooks(), st.session_state
    if state.get("sketchbook") not in books:
        state["sketchbook"] = next(iter(books), None)
    if not books or state.get("new-sketchbook"):
        _new(can_cancel=bool(books))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        state["sketchbook-picker"] = state["sketchbook"]
        st.selectbox(
            "Dataset",
            list(books),
            key="sketchbook-picker",
            on_change=lambda: state.update({"sketchbook": state["sketchbook-picker"]}),
            label_visibility="collapsed",
            width=240,
        )
        book = books[state["sketchbook"]]
        with st.popover("Add a class", icon=":material/add:"), st.form("class", True, border=False):
            names = st.text_input("Name of the class")
            if st.form_submit_button("Add it"):
                with guard():
                    book.add_classes(re.split(COMMAS, names))
        st.button("New dataset", type="tertiary", on_click=_ask_for_new, args=[True])
        st.space("stretch")
        delete_button(state["sketchbook"])
    fragment(_studio)(book)


def _ask_for_new(asked: bool) -> None:
    st.session_state["new-sketchbook"] = asked


def _new(can_cancel: bool) -> None:
    st.write("Name some classes, draw about ten of each, and train a network to tell them apart.")
    with st.form("sketchbook-form", width=520):
        classes = st.text_input("Classes, with commas between them", "circle, square, triangle")
        name = st.text_input("Name of the dataset", "" if can_cancel else "shapes")
        kind = st.radio("What it will hold", KINDS, horizontal=True)
        start = st.form_submit_button("Start", type="primary", icon=":material/draw:")
    if can_cancel:
        st.button("Cancel", type="tertiary", on_click=_ask_for_new, args=[False])
    if start:
        book = start_sketchbook(name, re.split(COMMAS, classes), things=kind == KINDS[1])
        st.session_state.update({"sketchbook": book.cover.name, "new-sketchbook": False})
        st.rerun()


def _studio(book: Sketchbook) -> None:
    cover = book.cover
    left, right = st.columns([2, 3], gap="large")
    with left:
        label = st.pills(
            "Class",
            range(len(cover.classes)),
            default=0,
            required=True,
            format_func=lambda label: plain(cover.classes[label]),
            key=f"class-in-{book.folder.name}",
            label_visibility="collapsed",
        )
        pad, buttons = st.container(), st.container(horizontal=True, vertical_alignment="center")
        camera = cover.preparation != "handwriting" or st.toggle("Use the camera")
        key = f"photo-{st.session_state.get('photos', 0)}" if camera else "sketch"
        with pad:
            if camera:
                st.camera_input("Camera", key=key, label_visibility="collapsed")
            else:
                canvas(key, live=False)
        buttons.button(
            f"Keep as {plain(cover.classes[label])}",
            key="keep",
            type="primary",
            shortcut="K",
            on_click=_keep,
            args=[book, label, key],
        )
        buttons.button(
            "Remove the last",
            type="tertiary",
            disabled=not book.drawings(label),
            on_click=book.remove_last,
            args=[label],
        )
    with right:
        piles = {name: book.images(label) for label, name in enumerate(cover.classes)}
        st.html(drawing_rows(piles))
        short = min(map(len, piles.values())) < ENOUGH
        st.caption("Each is saved at once. " + f"About {ENOUGH} of each class will do." * short)
        _train(book)


def _keep(book: Sketchbook, label: int, key: str) -> None:
    photo = st.session_state.get(key) if key != "sketch" else None
    picture = photo.getvalue() if photo else drawing("sketch") if key == "sketch" else None
    try:
        if picture is None:
            raise GlassnetError("Draw something, or take a photo, first.")
        book.add(label, picture)
        wipe("sketch")
        st.session_state["photos"] = st.session_state.get("photos", 0) + 1
        if book.ready:  # so that the Train page suits it too
            address.set_settings(recipe(book.dataset().info))
    except (GlassnetError, OSError) as error:
        st.session_state["not-kept"] = describe(error)


def _train(book: Sketchbook) -> None:
    if fault := st.session_state.pop("not-kept", ""):
        st.toast(plain(fault))
    info = book.dataset().info if book.ready else None
    runs = starting_points(info) if info else []
    with st.container(horizontal=True, vertical_alignment="center"):
        train = st.button("Train", type="primary", icon=":material/play_arrow:", disabled=not info)
        labels, chosen = run_labels(runs), None
        if runs:
            chosen = st.selectbox(
                "Start from",
                list(labels),
                None,
                lambda run_id: f"From the features of {labels[run_id]}",
                placeholder="From scratch",
                label_visibility="collapsed",
                width=300,
            )
    if train and info:
        address.set_settings(
            recipe_from(info, next((run for run in runs if run.id == chosen), None))
        )
        begin(address.settings())
        navigation.go("train")
