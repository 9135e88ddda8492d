"""One way to give each picture a label."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...names import label_name

Labels = Sequence[str | None]


@dataclass(frozen=True)
class Labelling:
    key: str
    """What --labels or --label-column calls it."""
    source: str
    """Finishes "The labels come from…"."""
    labels: Labels
    """None for a picture that it does not label."""

    @property
    def classes(self) -> set[str]:
        return set(filter(None, self.labels))

    @property
    def covered(self) -> int:
        return sum(map(bool, self.labels))

    @property
    def is_numbers(self) -> bool:
        return all(label_name(name).lstrip("-").isdecimal() for name in self.classes)


def repeats(labels: Labels) -> bool:
    """Whether these sort things into classes, and do not just name each one."""
    counts = Counter(filter(None, labels))
    return len(counts) > 1 and 3 * len(counts) <= 2 * counts.total()


def translation(first: Labels, second: Labels) -> dict[str, str] | None:
    """The second's name for each class of the first, if they agree wherever both have a label."""
    pairs = {(a, b) for a, b in zip(first, second, strict=True) if a and b}
    names = dict(pairs)
    return names if len(pairs) == len(names) == len(set(names.values())) else None


def distinct(labellings: Iterable[Labelling]) -> list[Labelling]:
    """Of those that make the same classes, the first."""
    kept: list[Labelling] = []
    for labelling in labellings:
        rivals = (other for other in kept if other.covered >= labelling.covered)
        if not any(len(translation(labelling.labels, o.labels) or ()) > 1 for o in rivals):
            kept.append(labelling)
    return kept


def code(label: str) -> str:
    """For matching: 00007, 7.0 and 7 are one, and so are Cat and cat."""
    name = label_name(label)
    return name.lstrip("0") or "0" if name.isdecimal() else name.lower() if name[2:] else name
