"""Uploading a dataset, previewing it as the network will see it, and saving it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.data.importers import Choice, ChoiceError, Draft, Options, draft_dataset, limits
from engine.data.importers.entries import single
from engine.data.importers.formats import feature_tables
from engine.data.importers.tables.pixels import NoLabelsError
from engine.errors import GlassnetError
from engine.pictures import Preparation
from engine.predict.tables import is_table
from engine.runs.store import list_runs
from engine.training.recipes import recipe

from .. import navigation
from ..faults import guard
from ..inputs.table_answers import table_answers, table_options
from ..runs.download import train_and_watch, weights_note
from ..runs.run_picker import run_labels
from ..state import address
from ..state.clicks import action_button
from ..text import plain
from .dataset_browser import import_report, overview
from .table_import import chosen_columns, column_table

FORMATS = """
- **Pictures**, with each one's class in its folder (`cats/1.jpg`), in its name (`cat.1.jpg`), or
  in a table beside them. A zip or a tar uploads fastest.
- **A table** as CSV or Parquet, with a column of labels. The others may be numbers and text, with
  gaps, or the pixels of a picture.
- **Parquet** from Hugging Face, or a **Teachable Machine** project.
- **IDX files** like MNIST's, or **an `.npz`** with `x_train` and `y_train`.

You will see a preview before anything is saved.
"""
MOST_BUTTONS = 8
PREPARATIONS = (
    "handwriting finds the ink, evens the strokes and centres them. object cuts a thing out of a "
    "plain background. none only crops and shrinks. Predict treats new pictures the same way."
)


def bring() -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        place, turn = st.container(), st.session_state.get("imports", 0)
        folder = st.toggle("Upload a whole folder")
        files = place.file_uploader(
            "Your pictures or table",
            accept_multiple_files="directory" if folder else True,
            key=f"import-{turn}-{folder}",
            label_visibility="collapsed",
        )
    if not files:
        st.session_state.pop("draft", None)
        right.markdown(FORMATS)
        return
    with right:
        options, saving = _options(f"import-{turn}", files), st.container()
    try:
        draft = _settled(files, options)
    except NoLabelsError:
        _answer_instead(files, options)
        return
    if draft:
        _save(draft, saving)
        import_report(draft.notes, draft.skipped)
        if draft.columns:
            column_table(draft.columns)
        overview(draft.dataset)


def _settled(files: list[UploadedFile], options: Options) -> Draft | None:
    """Puts each question that the files raise, and keeps it on show once it is answered."""
    subject = ([file.file_id for file in files], options)
    if st.session_state.get("questions", [None])[0] != subject:
        st.session_state["questions"] = (subject, {}, {})
    _, questions, outcomes = st.session_state["questions"]
    while True:
        if question := questions.get(options):
            label = f"{question.question} Choose one to see a preview."
            if (answer := _ask(label, question.choices, None)) is None:
                return None
            change: dict[str, Any] = {question.option: answer}
            if options == (options := replace(options, **change)):
                raise question
        elif options in outcomes:
            labellings, columns = outcomes[options]
            relabelled = _relabelled(options, labellings, "label_column" if columns else "labels")
            if options == (options := relabelled):
                return _draft(files, chosen_columns(options, columns) if columns else options)
        else:
            try:
                draft = _draft(files, options)
                outcomes[options] = draft.labellings, draft.columns
            except ChoiceError as error:
                questions[options] = error.with_traceback(None)


def _relabelled(options: Options, labellings: dict[str, Choice], option: str) -> Options:
    """The evidence settled where the labels are, but the user may know better."""
    if len(labellings) < 2 or getattr(options, option):
        return options
    with st.popover("Use other labels", icon=":material/label:"):
        answer = _ask("Take the labels from", labellings, 0)
    change: dict[str, Any] = {option: answer}
    return options if answer == next(iter(labellings)) else replace(options, **change)


def _ask(label: str, choices: dict[str, Choice], first: int | None) -> str | None:
    key = f"answer-{hash((label, *choices.items()))}"
    if len(choices) > MOST_BUTTONS:
        titles = {value: f"{title} ({shown})" for value, (title, shown) in choices.items()}
        return st.selectbox(plain(label), list(choices), first, titles.__getitem__, key, width=560)
    return st.radio(
        plain(label),
        list(choices),
        first,
        lambda value: plain(choices[value].title),
        key=key,
        captions=[plain(choice.preview) for choice in choices.values()],
    )


def _options(key: str, files: list[UploadedFile]) -> Options:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column, encoding = table_options(key)
        options = Options(label_column=column, encoding=encoding)
        with suppress(GlassnetError):  # the import itself will say what is wrong
            if feature_tables([single((file.name, file.getvalue())) for file in files], options):
                return options
        sides = limits.SMALLEST_SIDE, limits.LONGEST_SIDE
        size = st.number_input("Size", *sides, None, placeholder="Auto", width=130)
        colour = st.selectbox("Colour", ("grey", "colour"), None, placeholder="Auto", width=130)
        how = st.selectbox(
            "Preparation",
            get_args(Preparation),
            None,
            placeholder="Auto",
            help=PREPARATIONS,
            width=160,
        )
    return replace(
        options, size=size, colour=colour == "colour" if colour else None, preparation=how
    )


def _draft(files: list[UploadedFile], options: Options) -> Draft:
    key, bar = ([file.file_id for file in files], options), st.empty()
    if st.session_state.get("draft", [None])[0] != key:
        st.session_state.pop("draft", None)
        uploads = [(file.name, file.getvalue()) for file in files]
        bar.progress(0.0, "Reading")
        try:
            read = draft_dataset(uploads, options, lambda done: bar.progress(done, "Reading"))
        finally:
            bar.empty()
        st.session_state["draft"] = (key, read)
    draft: Draft = st.session_state["draft"][1]
    return draft


def _save(draft: Draft, place: DeltaGenerator) -> None:
    with place, guard():
        with st.form("save", border=False), st.container(horizontal=True):
            suggestion = draft.dataset.info.name.partition(".")[0][:60]
            name = st.text_input("Name", suggestion, label_visibility="collapsed", width=275)
            subject, submit = draft.dataset.info.digest, st.form_submit_button
            train = action_button(
                "Save and Train", subject, draw=submit, type="primary", icon=":material/play_arrow:"
            )
            save = action_button("Save dataset", subject, draw=submit, icon=":material/save:")
        weights_note(recipe(draft.dataset.info))
        if save or train:
            state = st.session_state
            turn, info = state.get("imports", 0), draft.save(name).info
            report = (info.name, (draft.notes, draft.skipped))
            state.update({"imports": turn + 1, "saved-dataset": report})
            address.set_settings(recipe(info))
            for choice, value in (("view", "Browse"), ("dataset", info.name), ("class", None)):
                address.choose(f"data.{choice}", value)
            if train:
                train_and_watch(recipe(info))
            st.rerun()


def _answer_instead(files: list[UploadedFile], options: Options) -> None:
    st.info("This table has no labels, so it cannot be trained on. A trained run can answer it.")
    runs = [run for run in list_runs() if run.state().best_step is not None]
    tables = [file for file in files if is_table((file.name, file.getvalue()))]
    if not runs and st.button("Go to Train", type="primary"):
        navigation.go("train")
    if runs and not tables:
        st.caption("Unpack it, and upload the table by itself.")
    elif runs:
        labels = run_labels(runs)
        ids = sorted(labels, key=lambda run_id: run_id != address.chosen_run_id())
        chosen = st.selectbox("Run", ids, format_func=labels.__getitem__, width=280)
        run = next(run for run in runs if run.id == chosen)
        table_answers(run, tables[0], (options.label_column, options.encoding))
