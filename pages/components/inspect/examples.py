"""Some of a dataset's examples on show, whether images, points or a table's rows."""

from collections.abc import Sequence

import streamlit as st

from engine.data.dataset import Dataset
from engine.nn.layer import Array

from ..images import gallery


def show_examples(dataset: Dataset, rows: Array, size: int, labelled: bool = True) -> None:
    info, examples = dataset.info, dataset.images[rows]
    labels: Sequence[str] = [info.classes[label] for label in dataset.labels[rows]]
    if info.has_images:
        st.html(gallery(examples, labels if labelled else None, size=size))
        return
    from engine.data.encoding import decode  # pandas is slow to import

    table = decode(info.row_columns, examples)
    if len(rows) == 1:
        table = table.astype(str).T.set_axis(["Value"], axis=1)
    else:
        table = table.set_axis(list(labels))
    st.dataframe(table, height=min(36 + 28 * len(table), 230), row_height=28)
