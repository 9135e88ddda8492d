"""From labels as they were written to a dataset's classes."""

from collections import Counter

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from ..names import checked, label_names, natural, usual_spellings
from .collector import Collector


def name_classes(collector: Collector) -> tuple[Array, list[str]]:
    """Each image's position in the classes, and the classes in order."""
    cause = " ".join(f"{where}: {why}" for where, why in collector.skipped[:1])
    if not collector.codes:
        raise GlassnetError(f"No picture could be read. {cause}")
    codes, written = np.frombuffer(collector.codes, np.intc), list(collector.names)
    plain = written if collector.verbatim else label_names(written)
    names = [
        checked(collector.class_names.get(label, name), "class")
        for label, name in zip(written, plain, strict=True)
    ]
    counts: Counter[str] = Counter()
    for name, count in zip(names, np.bincount(codes).tolist(), strict=True):
        counts[name] += count
    usual = usual_spellings(counts)
    collector.notes += [
        f'"{name}" was counted as "{usual[name]}".' for name in usual if usual[name] != name
    ]
    classes = sorted(set(usual.values()), key=natural)
    if len(classes) < 2:
        raise GlassnetError(
            f'Two classes are needed, and every picture is "{classes[0]}".'
            + f" Skipped {cause}" * bool(cause)
        )
    position = {name: number for number, name in enumerate(classes)}
    return np.array([position[usual[name]] for name in names], np.int32)[codes], classes
