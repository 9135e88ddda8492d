"""NumPy's .npz in Keras's layout (x_train, y_train, x_test, y_test), and loose .npy files."""

import warnings
from contextlib import ExitStack
from tokenize import TokenError
from typing import IO

from numpy.lib import format as npy

from ....errors import GlassnetError
from ..archives import unpack
from ..collector import Collector
from ..entries import Entry
from .pairs import Header, peek, read_pairs

CLASS_NAMES = ("classes.npy", "class_names.npy", "label_names.npy", "target_names.npy")


def claims(entry: Entry) -> bool:
    return entry.suffix in (".npz", ".npy")


def read(entries: list[Entry], collector: Collector) -> None:
    with ExitStack() as stack:
        files = [entry for entry in entries if entry.suffix == ".npy"]
        for entry in entries:
            if entry.suffix == ".npz":
                files += unpack(entry, "utf-8", stack, f"{entry.name}/")
        arrays = [peek(file, _header) for file in files]
        lists = [a for a in arrays if a.entry.name.rpartition("/")[2].lower() in CLASS_NAMES]
        names = lists[0].texts(collector.options.encoding) if lists else []
        read_pairs([array for array in arrays if array not in lists], collector, names)


def _header(file: IO[bytes], name: str) -> Header:
    """Only the header is left to NumPy, so nothing is unpickled or loaded unchecked."""
    try:
        first = npy.read_magic(file) == (1, 0)
        with warnings.catch_warnings(action="ignore"):
            read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, by_columns, kind = read(file)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise GlassnetError(f"{name} is damaged, or is not a NumPy array.") from None
    return shape, kind, by_columns
