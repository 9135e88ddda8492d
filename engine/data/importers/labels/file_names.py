"""Labels from a piece of each file's name: cat.12.jpg, 0042_7.png, great_dane_3.jpg."""

import re
from collections import Counter

from ..parts import HOLDER_WORDS, is_part
from .labelling import Labelling, Labels, distinct, repeats

CAMERA_WORDS = {
    *HOLDER_WORDS,
    *("dsc", "dscn", "dscf", "pxl", "photo", "pic", "picture", "frame", "scan", "screenshot"),
    *("file", "sample", "download", "untitled", "copy", "aug", "figure", "fig", "label"),
}
TEACHABLE_MACHINE = "-!-"
BETWEEN = r"[-_. ()]+"


def stem(name: str) -> str:
    """Without its folders, its suffix, or the hash that Roboflow adds."""
    return re.sub(r"(_[a-zA-Z]+\.rf\.\w+)?\.\w+$", "", name.rpartition("/")[2])


def labellings(
    names: list[str], parts: list[int | None]
) -> tuple[list[Labelling], list[Labelling]]:
    """Every way to read the names, and the plausible ones among them."""
    stems = list(map(stem, names))
    source = "the files' names"
    if all(TEACHABLE_MACHINE in name for name in stems):
        labels = [name.rpartition(TEACHABLE_MACHINE)[0] for name in stems]
        return [labelling := Labelling("name", source, labels)], [labelling]
    known = [n for n, part in enumerate(parts) if not part] or list(range(len(parts)))
    fields = [re.split(BETWEEN, name.strip("-_. ()")) for name in stems]
    width, alike = Counter(len(fields[n]) for n in known).most_common(1)[0]
    every = [Labelling("name", source, _without_numbering(stems, known))]
    for place in range(min(width, 8)):
        labels = [own[place] if place < len(own) else "" for own in fields]
        every.append(Labelling(f"name:{place + 1}", f"piece {place + 1} of {source}", labels))
    positional = alike >= 0.9 * len(known)
    likely = [
        _as_classes(labelling, known)
        for labelling in every
        if positional
        or labelling.key == "name"
        or (labelling.key == "name:1" and labelling.is_numbers)
    ]
    likely = [r for r in likely if _fills_classes(r) and r.covered >= 0.9 * len(known)]
    if not any(map(str.isalpha, "".join(every[0].classes))) and width > 2:
        likely = [labelling for labelling in likely if labelling.key != "name"]
    likely = distinct(likely)
    if len(likely) == 2 and width <= 3:  # the other may count the pictures of each class
        first, second = likely
        counts = len(set(zip(first.labels, second.labels, parts, strict=True))) >= first.covered
        if counts and second.is_numbers:
            fewer = len(first.classes) < len(second.classes)
            likely = [first] if fewer or not first.is_numbers else likely
    return every, likely


def _without_numbering(stems: list[str], known: list[int]) -> Labels:
    """What is left without the running number, and without words that every name has."""
    left = [re.sub(r"[-_. (]*\d+\)?$", "", name) for name in stems]
    if not repeats([left[n] for n in known]):
        left = [re.sub(r"^\D*?\d+[-_. ]+", "", name) for name in stems]
    while True:
        cut = [re.split(BETWEEN, name, maxsplit=1) for name in left]
        firsts = {cut[n][0].lower() for n in known}
        if not all(cut[n][1:] for n in known) or not all(map(_says_nothing, firsts)):
            return left
        left = [pieces[-1] for pieces in cut]


def _fills_classes(labelling: Labelling) -> bool:
    counts = Counter(filter(None, labelling.labels))
    return len(counts) > 1 and 2 * sum(count > 1 for count in counts.values()) > len(counts)


def _says_nothing(name: str) -> bool:
    """A camera's prefix, a part, a date or a serial number."""
    plain = re.sub(r"[\W\d_]+$", "", name).lower()
    return plain in CAMERA_WORDS or is_part(name) or (not plain and len(name.lstrip("0")) > 4)


def _as_classes(labelling: Labelling, known: list[int]) -> Labelling:
    """Test pictures are often just numbered, so only a word in their names adds a class."""
    names = {label for n in known if (label := labelling.labels[n])}
    names |= {name for name in labelling.classes if name.isalpha()}
    classes = {name for name in names if not _says_nothing(name)}
    if len(classes) > 1 and "train" in names and not any(map(is_part, names - {"train"})):
        classes.add("train")
    labels = [label if label in classes else None for label in labelling.labels]
    return Labelling(labelling.key, labelling.source, labels)
