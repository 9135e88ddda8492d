"""What every export carries besides its network, and the code that prepares input for it."""

from pathlib import Path
from typing import Any

from ..data.dataset import DatasetInfo

ENCODE = Path(__file__).with_name("encode.py.txt").read_text("utf-8")
"""The source of `encode(table, columns)`, which does what data/encoding.py does."""


def input_name(dimensions: int) -> str:
    """By the number of an example's dimensions."""
    return "pixels" if dimensions == 3 else "features"


def carried(info: DatasetInfo) -> dict[str, Any]:
    """As plain data, by the name that each is stored under."""
    columns = (
        {}
        if info.has_images
        else {"columns": [c.model_dump(mode="json") for c in info.row_columns]}
    )
    return {"classes": list(info.classes)} | columns
