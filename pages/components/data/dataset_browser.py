"""Looking through a dataset."""

import streamlit as st

from engine.data.builtin import BUILT_IN, needs_download
from engine.data.catalog import dataset_names, load_dataset
from engine.data.dataset import Dataset
from engine.data.user_datasets import delete_dataset
from engine.training.presets import preset
from engine.training.recipes import recipe

from .. import address, navigation
from ..chart import chart
from ..download import ensure_dataset, retried
from ..faults import guard
from ..images import gallery
from ..run_picker import begin
from ..text import plain
from .dataset_figures import PARTS, TOO_FEW, class_rows, counts_figure, facts

CLASSES_A_PAGE, IMAGES_A_PAGE = 20, 120


def browse() -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        name = _pick_dataset()
    if needs_download(name):
        _offer_download(name)
        return
    buttons = row.container(horizontal=True, vertical_alignment="center")
    if name not in BUILT_IN:
        with row:
            delete_button(name)
    dataset = load_dataset(name)
    with buttons:
        classes = dataset.info.classes
        label = st.selectbox(
            "Class",
            range(len(classes)),
            None,
            classes.__getitem__,
            key=f"class-of-{dataset.info.digest}",
            placeholder="All classes",
            label_visibility="collapsed",
            width=180,
        )
        if st.button("Train on it", type="primary", icon=":material/play_arrow:"):
            address.set_settings(recipe(dataset.info))
            begin(address.settings())
            navigation.go("train")
    if label is None:
        overview(dataset)
    else:
        _one_class(dataset, label)


def overview(dataset: Dataset) -> None:
    info = dataset.info
    left, right = st.columns([3, 2], gap="large")
    with left:
        labels = _page(len(info.classes), CLASSES_A_PAGE, f"classes-{info.digest}")
        st.html(class_rows(dataset, labels))
    with right:
        st.html(facts(info))
        height = 110 + 22 * len(labels)
        chart(counts_figure(dataset, labels), "counts", height=height, label="Images in each class")
        st.caption(plain(f"{info.source}." + f" Licence: {info.licence}." * bool(info.licence)))
        if not info.can_choose:
            st.caption(TOO_FEW)


def delete_button(name: str) -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{name}"), guard():
        st.write(plain(f'Delete "{name}" for good? Runs that were trained on it still predict.'))
        if st.button("Delete it"):
            delete_dataset(name)
            if address.settings().dataset == name:
                address.set_settings(preset())
            st.rerun()


def _pick_dataset() -> str:
    """Starts at the Train page's dataset, and follows it when that changes."""
    names, state, training = dataset_names(), st.session_state, address.settings().dataset
    if state.get("followed") != training or state.get("browsed") not in names:
        state["browsed"] = training if training in names else names[0]
    state["followed"] = training
    return st.selectbox(
        "Dataset",
        names,
        key="browsed",
        label_visibility="collapsed",
        width=240,
        persist_state="session",
    )


def _offer_download(name: str) -> None:
    st.info("Fashion-MNIST is not on this computer yet. A sample of it is: fashion-mnist-sample.")
    asked = st.button("Download it (31 MB)", type="primary", icon=":material/download:")
    if (asked or retried()) and ensure_dataset(name):
        st.rerun()


def _one_class(dataset: Dataset, label: int) -> None:
    rows = dataset.rows_of(label)
    rows = rows[_page(len(rows), IMAGES_A_PAGE, f"images-{dataset.info.digest}-{label}")]
    for part, title in enumerate(PARTS):
        if len(own := rows[dataset.parts[rows] == part]):
            st.caption(f"{title}: {len(own):,} of {dataset.counts[label, part]:,}")
            st.html(gallery(dataset.images[own]))


def _page(count: int, each: int, key: str) -> list[int]:
    pages = -(-count // each)
    page = st.pagination(pages, key=key) if pages > 1 else 1
    return list(range(count)[(page - 1) * each : page * each])
