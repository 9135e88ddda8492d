"""Some of a dataset's examples on show, whether images, points or a table's rows."""

import streamlit as st

from engine.data.dataset import Dataset
from engine.nn.layer import Array

from ..figures.images import gallery
from ..rows.figures import row_table

MOST_ROWS = 5


def show_examples(dataset: Dataset, rows: Array, size: int) -> None:
    """With their labels, if there are several. `size` is an image's height."""
    info, examples = dataset.info, dataset.images[rows]
    labels = [info.classes[label] for label in dataset.labels[rows]] if len(rows) > 1 else None
    if info.has_images:
        st.html(gallery(examples, labels, size=size))
    else:
        row_table(info, examples[:MOST_ROWS], {"Label": labels[:MOST_ROWS]} if labels else {})
