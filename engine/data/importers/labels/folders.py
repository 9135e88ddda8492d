"""Labels from a level of folders. Parts and wrapping folders are taken out first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..parts import is_part, named_part, words
from .labelling import Labelling, distinct

Steps = tuple[str, ...]
GROUP_WORDS = {
    *("writer", "user", "author", "student", "participant", "session", "day", "camera"),
    *("set", "batch", "fold", "part", "shard", "chunk", "page", "folder", "images"),
}
"""With a number, they name a group of pictures that is no class: writer12."""
CLASS_WORDS = {"class", "label", "digit", "category", "c"}
HOLDERS = {"images", "img", "imgs", "jpegimages", "jpg", "data", "dataset"}
UNLABELLED = {"unlabeled", "unlabelled"}
MASK_WORDS = {"mask", "masks", "trimaps", "segmentations", "segmentation", "annotations"}


class Place(NamedTuple):
    steps: Steps
    """The folders that may be classes, from the outside in."""
    part: int | None
    above: int
    """How many of `steps` lie above the part's folder."""


def places(folders: Iterable[str]) -> dict[str, Place]:
    paths = {folder: tuple(filter(None, folder.split("/"))) for folder in set(folders)}
    children: dict[Steps, set[str]] = defaultdict(set)
    for path in paths.values():
        for depth, name in enumerate(path):
            children[path[:depth]].add(name)
    splits = {parent for parent in children if _holds_parts(parent, children)}
    forks = [at for at, names in children.items() if len(names) > 1 and at not in splits]
    among_others = {name for at in forks for name in children[at]}
    above_forks = {at[:-1] for at in forks if at}
    found, strays = {}, set()
    for folder, path in paths.items():
        steps: list[str] = []
        part, above = None, 0
        for depth, name in enumerate(path):
            siblings, named = children[path[:depth]], named_part(name)
            # An only child wraps something, unless its like stands among classes elsewhere.
            last = path[depth - 1 : depth] == tuple(steps[-1:]) and path not in children
            cousin = last and depth == len(path) - 1 > 0 and path[: depth - 1] in above_forks
            if len(siblings) == 1 and (name in among_others or cousin):
                steps += [name] * (steps[-1:] != [name] and name.lower() not in HOLDERS)
            elif named is not None and (path[:depth] in splits or _is_no_class(name)):
                part, above = named, len(steps)
            elif path[:depth] in splits and name not in among_others:
                strays.add(folder)
            elif len(siblings) > 1 and name.lower() not in UNLABELLED:
                steps.append(name)
        found[folder] = Place(tuple(steps), part, above)
    # Beside train and test, a folder is another part if it has their classes, and else has none.
    known = {step for folder in found.keys() - strays for step in found[folder].steps}
    unknown = (folder for folder in strays if not known & set(found[folder].steps))
    return found | dict.fromkeys(unknown, Place((), None, 0))


def masks(folders: Iterable[str]) -> set[str]:
    """Folders of outlines, beside a folder of the images that they outline."""
    steps = {folder: set(folder.lower().split("/")) for folder in set(folders)}
    found = {folder for folder, own in steps.items() if own & MASK_WORDS}
    shared = set.intersection(*steps.values())
    beside = any(own & HOLDERS - shared for folder, own in steps.items() if folder not in found)
    return {folder for folder in found if not steps[folder] & HOLDERS} if beside else set()


def labellings(paths: list[Steps]) -> tuple[list[Labelling], list[Labelling]]:
    """Every way to read the folders, and the plausible ones among them."""
    depth = max(map(len, paths))
    levels = {f"folder:{n + 1}": n for n in range(depth)} | ({"folder:last": -1} if depth else {})
    every, repeated = [], []
    for key, level in levels.items():
        ordinal = "innermost" if level < 0 else f"level {level + 1}"
        source = "the folders' names" if depth == 1 else f"the names of the {ordinal} folders"
        labels = [path[level] if path[max(level, 0) :] else None for path in paths]
        if len((labelling := Labelling(key, source, labels)).classes) > 1:
            every.append(labelling)
            if _repeats_under_parents(set(paths), level):
                repeated.append(labelling)
    single = [r for r in every if not HOLDERS & {name.lower() for name in r.classes}]
    if every[1:] and every[0] not in single:  # what lies beside images/ is no class
        single = [labelling for labelling in single if labelling.key != "folder:last"]
    joined = ["/".join(path) or None for path in paths]
    together = Labelling("folder:all", "the names of all the folders, joined", joined)
    if not repeated and _mostly_one_level(paths):
        return [*every, together], [labelling for labelling in every[:1] if labelling in single]
    single = [labelling for labelling in single if not is_grouping(labelling)] or single
    evident = [
        labelling
        for labelling in sorted(single, key=lambda labelling: -labelling.covered)
        if labelling in repeated
        and labelling.covered >= 0.9 * together.covered
        and not _may_be_numbering(labelling, single)
    ]
    for settled in (evident, single):
        if len(distinct(settled)) == 1:
            return [*every, together], settled[:1]
    offered = single and [*single, together]
    unlike = [r for n, r in enumerate(offered) if all(r.labels != o.labels for o in offered[:n])]
    return [*every, together], unlike


def is_grouping(labelling: Labelling) -> bool:
    """Whether the names are like batch1, batch2."""
    return _numbered_word(labelling) in GROUP_WORDS


def _holds_parts(parent: Steps, children: Mapping[Steps, set[str]]) -> bool:
    """A class may be called "train" too, but then its neighbours are classes."""
    names = children[parent]
    named = {name for name in names if named_part(name) is not None}
    if named == names or len({named_part(name) for name in names if is_part(name)}) > 1:
        return True
    inside = {name: _first_fork((*parent, name), children) for name in names}
    classes = {child for name in named for child in inside[name] if named_part(child) is None}
    if len(classes) < 2:
        return False
    several = len(set(map(named_part, named))) > 1
    unlike = [name for name in names - named if not {name, *inside[name]} & classes]
    return several or (len(unlike) < 2 and not any(inside[name] for name in unlike))


def _is_no_class(name: str) -> bool:
    """A part's name, but a train is a thing, and "valid" may be the opposite of "invalid"."""
    return is_part(name) and name.lower() not in ("train", "trains", "valid")


def _first_fork(path: Steps, children: Mapping[Steps, set[str]]) -> set[str]:
    while len(names := children.get(path, set())) == 1:
        path = (*path, *names)
    return names


def _repeats_under_parents(paths: set[Steps], level: int) -> bool:
    parents: dict[str, set[Steps]] = defaultdict(set)
    for path in paths:
        if path[max(level, 0) :]:
            parents[path[level]].add(path[:level])
    return 2 * sum(len(own) > 1 for own in parents.values()) >= len(parents)


def _mostly_one_level(paths: list[Steps]) -> bool:
    """Whether the outer folders that have folders inside hold pictures of their own too."""
    return {path[0] for path in paths if path[1:]} <= {path[0] for path in paths if len(path) == 1}


def _numbered_word(labelling: Labelling) -> str | None:
    """The word before the number, if all the names are one word and a number."""
    stems = {re.sub(r"\d+$", "#", name) for name in labelling.classes}
    stem = stems.pop()
    return None if stems or not stem.endswith("#") else "".join(words(stem)[-1:])


def _may_be_numbering(labelling: Labelling, levels: list[Labelling]) -> bool:
    """Every alphabet has a character01, and every class a 2024, so their repeating says nothing."""
    word = _numbered_word(labelling)
    if word == "":
        rivals = any(other.is_numbers and other.labels != labelling.labels for other in levels)
        return rivals or min(len(name.lstrip("0")) for name in labelling.classes) > 3
    return word is not None and word not in CLASS_WORDS
