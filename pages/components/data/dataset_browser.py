"""Looking through a dataset."""

from collections import Counter

import numpy as np
import streamlit as st

from engine.data.builtin import needs_download
from engine.data.catalog import dataset_names, load_dataset
from engine.data.dataset import Dataset
from engine.data.user_datasets import built_in, delete_dataset, stamp
from engine.nn.layer import Array
from engine.runs.dependants import dependants
from engine.training.presets import preset
from engine.training.recipes import recipe

from ..faults import guard
from ..figures.chart import chart
from ..figures.images import gallery
from ..figures.plane import plane
from ..rows.figures import row_table
from ..runs.download import ensure_dataset, retried, train_and_watch, weights_note
from ..state import address
from ..state.choices import kept
from ..state.clicks import action_button
from ..state.widget_keys import showing
from ..text import plain
from .dataset_figures import (
    PARTS,
    TOO_FEW,
    class_list,
    class_rows,
    counts_figure,
    facts,
    thumbnails,
)

CLASSES_A_PAGE, IMAGES_A_PAGE = 20, 120
ROWS_SHOWN = 500


def browse() -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        name = _pick_dataset()
    if needs_download(name):
        _offer_download(name)
        return
    buttons = row.container(horizontal=True, vertical_alignment="center")
    if not built_in(name):
        with row:
            delete_button(name)
    dataset = load_dataset(name)
    with buttons:
        classes = dataset.info.classes
        chosen = kept(
            st.selectbox,
            "Class",
            "data.class",
            None,
            options=classes,
            placeholder="All classes",
            label_visibility="collapsed",
            width=180,
        )
        label = None if chosen is None else classes.index(chosen)
        subject, config = (name, dataset.info.digest), recipe(dataset.info)
        if action_button("Train on it", subject, type="primary", icon=":material/play_arrow:"):
            train_and_watch(config)
    weights_note(config)
    saved, report = st.session_state.get("saved-dataset", ("", None))
    if report and saved == name:
        st.success(plain(f'Saved "{name}".'), icon=":material/check:")
        import_report(*report)
    if label is None:
        overview(dataset)
    else:
        _one_class(dataset, label)


def import_report(notes: list[str], skipped: list[tuple[str, str]]) -> None:
    if notes:
        more = [f"And {len(notes) - 10:,} more."] * (len(notes) > 10)
        st.info("  \n".join(map(plain, notes[:10] + more)), icon=":material/info:")
    if skipped:
        why, count = Counter(why for _, why in skipped).most_common(1)[0]
        title = f"{len(skipped):,} skipped. {'Most often: ' * (count < len(skipped))}{why}"
        with st.expander(plain(title), icon=":material/warning:"):
            st.dataframe([{"What": where, "Why": why} for where, why in skipped[:5000]])


def overview(dataset: Dataset) -> None:
    info = dataset.info
    if info.labels_from:
        st.write(plain(f"The labels come from {info.labels_from}."))
    if len(info.classes) > CLASSES_A_PAGE:
        st.html(class_list(dataset))
    left, right = st.columns([3, 2], gap="large")
    with left:
        labels = _page(len(info.classes), CLASSES_A_PAGE, info.digest[:6])
        if info.has_images:
            st.html(class_rows(dataset, labels))
        elif info.points:
            plane("dataset-plane", None, dataset, height=440)
        else:
            _rows(dataset, np.flatnonzero(np.isin(dataset.labels, labels)))
    with right:
        st.html(facts(info))
        height = 110 + 22 * len(labels)
        chart(
            counts_figure(dataset, labels),
            "counts",
            height=height,
            label=f"{info.example.title()}s in each class",
        )
        st.caption(plain(f"{info.source}." + f" Licence: {info.licence}." * bool(info.licence)))
        if not info.can_choose:
            st.caption(TOO_FEW.format(info.example))


def delete_button(name: str) -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{name}"), guard():
        st.write(plain(f'Delete "{name}" for good? {dependants(name)}'))
        if action_button("Delete it", (name, stamp(name))):
            delete_dataset(name)
            if address.settings().dataset == name:
                address.set_settings(preset())
            st.rerun()


def _pick_dataset() -> str:
    """Starts at the Train page's dataset, and follows it when that changes."""
    names, training = dataset_names(), address.settings().dataset
    if st.session_state.get("followed", training) != training:
        address.choose("data.dataset", training)
    st.session_state["followed"] = training
    name: str = kept(
        st.selectbox,
        "Dataset",
        "data.dataset",
        training if training in names else names[0],
        options=names,
        on_change=lambda: address.choose("data.class", None),
        label_visibility="collapsed",
        width=240,
    )
    return name


def _offer_download(name: str) -> None:
    st.info("Fashion-MNIST is not on this computer yet. A sample of it is: fashion-mnist-sample.")
    asked = st.button("Download it (31 MB)", type="primary", icon=":material/download:")
    if (asked or retried()) and ensure_dataset(name):
        st.rerun()


def _one_class(dataset: Dataset, label: int) -> None:
    rows = dataset.rows_of(label)
    if not dataset.info.has_images:
        _rows(dataset, rows)
        return
    rows = rows[_page(len(rows), IMAGES_A_PAGE, f"{dataset.info.digest[:6]}-{label}")]
    for part, title in enumerate(PARTS):
        if len(own := rows[dataset.parts[rows] == part]):
            st.caption(f"{title}: {len(own):,} of {dataset.counts[label, part]:,}")
            st.html(gallery(thumbnails(dataset.images, own)))


def _rows(dataset: Dataset, rows: Array) -> None:
    info, some = dataset.info, np.random.default_rng(0).permutation(rows)[:ROWS_SHOWN]
    first = {
        info.label_column or "Class": np.array(info.classes)[dataset.labels[some]],
        "Part": np.array(list(PARTS))[dataset.parts[some]],
    }
    row_table(info, dataset.images[some], first)
    sample = f"{len(some):,} of " * (len(some) < len(rows))
    filled = " and with any gaps filled" * info.is_table
    st.caption(f"{sample}{len(rows):,} {info.example}s, shuffled{filled}.")


def _page(count: int, each: int, subject: str) -> list[int]:
    """The positions of the things on the chosen page. `subject` tells one list from another."""
    pages, page = -(-count // each), 1
    if pages > 1:
        marks = [f"{subject}-{number}" for number in range(1, pages + 1)]
        chosen = address.choice("data.page")
        page = marks.index(chosen) + 1 if chosen in marks else 1

        def turn(to: int) -> None:
            address.choose("data.page", marks[to - 1])

        st.pagination(pages, default=page, **showing(f"page-{subject}", page, turn))
    return list(range(count)[(page - 1) * each : page * each])
