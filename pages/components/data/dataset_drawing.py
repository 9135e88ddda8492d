"""Making a dataset on the page: drawing it, or recording it with the camera."""

import re

import streamlit as st

from engine.data.drawn import DrawnDataset, drawn_datasets, start_drawn_dataset
from engine.data.user_datasets import own_folders
from engine.errors import GlassnetError
from engine.runs.transfer import recipe_from, starting_points

from ..faults import fragment, guard
from ..inputs.camera import recording_camera
from ..inputs.canvas import canvas, drawing, wipe
from ..runs.download import train_and_watch, weights_note
from ..runs.run_picker import run_labels
from ..state import address
from ..state.choices import kept
from ..state.clicks import action_button
from ..state.removal import put_back_button, removable_pictures, removable_row
from ..text import plain
from .dataset_browser import delete_button

ENOUGH = 10
COMMAS = r"[,，、]"
KINDS = {
    "Drawings or writing": ("shapes", "circle, square, triangle"),
    "Photos from the camera": ("things", "cup, pen, nothing"),
}
"""With a name and classes to suggest."""
ADVICE = {
    False: f"Each is saved at once, and about {ENOUGH} of each class will do.",
    True: "Record each class for a few seconds, while you turn and move the thing. With three "
    "recordings of every class, one of each is kept back to check the network.",
}
"""By whether it holds photos."""


def draw() -> None:
    books = drawn_datasets()
    if books and address.choice("data.drawn") not in [*books]:
        address.choose("data.drawn", next(iter(books)))
        _choose_class()
    if not books or st.session_state.get("new-sketchbook"):
        _new(can_cancel=bool(books))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        name = kept(
            st.selectbox, "Dataset", "data.drawn", next(iter(books)), options=list(books),
            on_change=_choose_class, label_visibility="collapsed", width=240,
        )  # fmt: skip
        st.button("New dataset", type="tertiary", on_click=_ask_for_new, args=[True])
        st.space("stretch")
        _prepare_again(books[name])
        delete_button(name)
    fragment(_studio)(books[name])


def _choose_class(name: str | None = None) -> None:
    """With no name, the first."""
    address.choose("data.class", name)


def _ask_for_new(asked: bool) -> None:
    st.session_state["new-sketchbook"] = asked


def _new(can_cancel: bool) -> None:
    st.write("Name some classes, draw or record each, and train a network to tell them apart.")
    kind = st.radio("What it will hold", list(KINDS), horizontal=True)
    name, classes = KINDS[kind]
    with st.form("sketchbook-form", width=520):
        classes = st.text_input("Classes, with commas between them", classes, key=f"classes-{kind}")
        name = st.text_input("Name of the dataset", "" if name in own_folders() else name)
        start = action_button("Start", draw=st.form_submit_button, type="primary")
    if can_cancel:
        st.button("Cancel", type="tertiary", on_click=_ask_for_new, args=[False])
    if start:
        things = kind == "Photos from the camera"
        book = start_drawn_dataset(name, re.split(COMMAS, classes), things=things)
        address.choose("data.drawn", book.cover.name)
        _choose_class()
        _ask_for_new(False)
        st.rerun()


def _prepare_again(book: DrawnDataset) -> None:
    why = "Makes the small images afresh from your originals, as this version of Glassnet would."
    if action_button("Prepare again", book.folder.name, type="tertiary", help=why):
        st.toast(f"Prepared again. Images that changed: {book.prepare_again():,}.")


def _studio(book: DrawnDataset) -> None:
    if book not in drawn_datasets().values():
        raise GlassnetError("This dataset has been deleted.")
    names, photos = book.cover.names, book.cover.preparation != "handwriting"
    left, right = st.columns([2, 3], gap="large")
    with left:
        # Once the chosen class is renamed or removed elsewhere, no other silently takes its place.
        if address.choice("data.class") is None:
            _choose_class(next(iter(names.values())))
        name = kept(
            st.pills, "Class", "data.class", None, options=list(names.values()), required=True,
            format_func=plain, wrap=True, label_visibility="collapsed",
        )  # fmt: skip
        label = book.cover.classes.index(name) if name else None
        if photos or kept(st.toggle, "Use the camera", "data.camera", False):
            form = book.cover.preparation, book.cover.shape
            recording_camera(f"camera-{book.folder.name}", *form, label, name, book.record)
        else:
            _pad(book, label, name)
        with st.container(horizontal=True, gap="small"), guard():
            _edit_classes(book, label, name)
    with right:
        key = f"drawings-{book.folder.name}"
        top = st.container()
        removable_pictures(key, lambda: _rows(book), book.remove)
        with top, st.container(horizontal=True, vertical_alignment="center"), guard():
            _train(book, photos)
            put_back_button(key)
        st.caption(f"{ADVICE[photos]} To remove one, point at it and press its cross.")


def _rows(book: DrawnDataset) -> str:
    rows = []
    for label, name in book.cover.names.items():
        pictures = [
            (recording, image, f"{frames} photos" if frames > 1 else "")
            for recording, (image, frames) in book.recordings(label).items()
        ]
        rows.append(removable_row(name, pictures))
    return "".join(rows)


def _pad(book: DrawnDataset, label: int | None, name: str | None) -> None:
    state, above = st.session_state, st.container()
    # A second click finds the pad empty, so quick work is never taken for a double click.
    st.button(
        f"Keep as {plain(name)}" if name else "Choose a class above",
        f"keep-{book.folder.name}-{label}", type="primary", shortcut="K", disabled=not name,
        on_click=state.update, args=[{"keep-as": (book, label)}],
    )  # fmt: skip
    with st.container(), guard():
        if wanted := state.pop("keep-as", None):
            if not (picture := drawing("sketch")):
                raise GlassnetError("Draw something first.")
            wanted[0].add(wanted[1], picture, pad=True)
            wipe("sketch")
    with above:
        canvas("sketch", live=False)


def _edit_classes(book: DrawnDataset, label: int | None, name: str | None) -> None:
    """A popover's key changes with the classes, which closes it."""
    subject, submit = (book.folder.name, label, name), st.form_submit_button
    key = f"{book.folder.name}-{book.cover.classes}-{label}"
    with st.popover("Add a class", key=f"add-{key}"), st.form(f"new-class-{key}", border=False):
        text = st.text_input("Name of the class")
        if action_button("Add it", book.folder.name, draw=submit):
            book.add_classes(re.split(COMMAS, text))
            _choose_class([*book.cover.names.values()][-1])
            st.rerun()
    if label is None:
        return
    with st.popover("Rename class", key=f"rename-{key}"), st.form(f"name-{key}", border=False):
        text = st.text_input("New name", book.cover.names[label])
        if action_button("Rename it", subject, draw=submit):
            book.rename_class(label, text)
            _choose_class(book.cover.names[label])
            st.rerun()
    with st.popover("Remove class", key=f"remove-{key}"):
        count = len(book.drawings(label))
        st.write(plain(f'Remove "{name}" and its pictures ({count:,}) for good?'))
        if action_button("Remove it", (*subject, count)):
            book.remove_class(label)
            _choose_class()
            st.rerun()


def _train(book: DrawnDataset, photos: bool) -> None:
    info = book.dataset().info if book.ready else None
    runs = {run.id: run for run in starting_points(info)} if info and not photos else {}
    train = action_button(
        "Train", book.folder.name, type="primary", icon=":material/play_arrow:",
        disabled=not info, help=None if info else "Two classes need a picture first.",
    )  # fmt: skip
    labels, chosen = run_labels(list(runs.values())), None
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
    if info:
        config = recipe_from(info, runs.get(chosen or ""))
        weights_note(config)
        if train:
            train_and_watch(config)
