"""Which column of a table of features is the label, and its classes. If in doubt, it asks."""

from collections import Counter

import numpy as np
import pandas as pd

from ....errors import GlassnetError
from ....nn.layer import Array
from ...names import heading_key, label_names, natural, tidy
from .. import limits
from ..choices import Choice, ChoiceError, preview
from ..parts import is_part, words
from .values import as_categories, is_gap, is_number

SURE_NAMES = {"label", "labels", "target"}
LIKELY_NAMES = {"class", "y", "species", "category", "outcome", "diagnosis", "variety", "type"}
SAMPLE, FEW_CLASSES = 2000, 30


def find_column(names: list[str], asked: str) -> str | None:
    """By its name, its number from 1, or as first or last."""
    ways = {"first": names[0], "last": names[-1]} | {str(n): c for n, c in enumerate(names, 1)}
    ways |= {heading_key(name): name for name in names}
    return tidy(asked) if tidy(asked) in names else ways.get(heading_key(asked))


def unlikely_labels(names: list[str], asked: str | None) -> set[str]:
    """The columns whose spelling will hardly be needed."""
    likely = {names[0], names[-1], find_column(names, asked or "")}
    return {name for name in names if name.casefold() not in SURE_NAMES} - likely


def label_choices(frame: pd.DataFrame) -> dict[str, Choice]:
    """The columns that could be the label, the likeliest first."""
    rows = np.random.default_rng(0).choice(len(frame), min(len(frame), SAMPLE), replace=False)
    rows, found = np.sort(rows), {}
    for name in frame:
        named = name.casefold() in SURE_NAMES | LIKELY_NAMES
        if not named and frame[name].iloc[:SAMPLE].nunique() > SAMPLE / 2:
            continue
        counts = frame[name].iloc[rows].value_counts()
        if 2 * len(counts) > max(counts.sum(), 6) and not (named and len(frame) < FEW_CLASSES):
            continue
        classes = [text for text in map(_spelt, counts.index) if not is_gap(text)]
        numbers = all(map(is_number, classes))
        whole = numbers and all(text.lstrip("-").isdecimal() for text in label_names(classes))
        few = len(classes) <= FEW_CLASSES or named
        if len(classes) > 1 and not all(map(is_part, classes)) and (not numbers or (whole and few)):
            found[name] = (not named, numbers, name != frame.columns[-1])
    return {
        name: Choice(name, _preview(frame[name])) for name in sorted(found, key=found.__getitem__)
    }


def choose_label(file: str, names: list[str], choices: dict[str, Choice], asked: str | None) -> str:
    if asked and (found := find_column(names, asked)):
        return found
    sure = [name for name in choices if name.casefold() in SURE_NAMES]
    at_an_end = [name for name in choices if name in (names[0], names[-1])]
    likely = [name for name in choices if LIKELY_NAMES.intersection(words(name))]
    alone = (at_an_end or likely) if len(choices) == 1 else []
    clear = sure or alone or (likely if likely == names[-1:] else [])
    if len(clear) == 1 and not asked:
        return clear[0]
    question = (
        f'{file} has no column "{asked}".' if asked else f"Which column of {file} is the label?"
    )
    if not choices:
        raise GlassnetError(
            f"{question} None looks like classes: a few names or whole numbers that repeat. "
            "Name one with --label-column. A trained run can answer a table that has no labels."
        )
    raise ChoiceError(question, "label_column", choices)


def read_labels(cells: pd.Series, name: str) -> tuple[Array, list[str]]:
    """Each row's position in the classes, or -1. A class is spelt as most of its rows spell it."""
    written = as_categories(cells)
    spellings = written.categories.tolist()
    fractions = any(is_number(s) and not s.lstrip("-").isdecimal() for s in label_names(spellings))
    if len(spellings) > FEW_CLASSES and (fractions or 2 * len(spellings) > len(cells)):
        raise GlassnetError(
            f'Column "{name}" has {len(spellings):,} different values in {len(cells):,} rows, so '
            "it holds no classes. Glassnet predicts a class, not an amount: group the values, or "
            "choose another label column."
        )
    limits.check(len(spellings), limits.MOST_CLASSES, "classes")
    plain = dict(zip(spellings, label_names(spellings), strict=True))
    usual = {plain[s]: s for s in written.value_counts().sort_values(kind="stable").index}
    classes = sorted(usual.values(), key=natural)
    if len(classes) < 2:
        has = f'only "{classes[0]}"' if classes else "none"
        raise GlassnetError(f'Two classes are needed, and column "{name}" has {has}.')
    place = {spelling: number for number, spelling in enumerate(classes)}
    return np.array([*(place[usual[plain[s]]] for s in spellings), -1])[written.codes], classes


def _spelt(cell: str | float) -> str:
    return tidy(cell) if isinstance(cell, str) else f"{cell:.15g}"


def _preview(cells: pd.Series) -> str:
    counts: Counter[str] = Counter()
    for cell, count in cells.value_counts().items():
        counts[_spelt(cell)] += count
    return preview({name: count for name, count in counts.items() if not is_gap(name)})
