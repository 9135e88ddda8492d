"""Asking the user, where the files can be read in more ways than one."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from ...errors import GlassnetError
from ..names import natural
from .parts import named_part, own_words

ALL = "all"
NOT_A_DATASETS_NAME = {
    *("x", "y", "label", "labels", "target", "targets", "arr", "idx", "ubyte", "npy", "npz"),
    *("of", "part", "batch", "shard", "chunk", "fold", "gz", "raw", "csv"),
}
MOST_LISTED = 8


class Choice(NamedTuple):
    title: str
    preview: str


class ChoiceError(GlassnetError):
    """`option` is the field of Options to set; `choices` describes each value that it may take."""

    def __init__(
        self,
        question: str,
        option: Literal["labels", "label_column", "only", "table"],
        choices: Mapping[str, Choice],
    ) -> None:
        self.question, self.option, self.choices = question, option, dict(choices)
        flag = "--" + option.replace("_", "-")
        ways = [
            f"{flag} {shlex.quote(value)} ({f'{title}; ' * (title != value)}{shown})"
            for value, (title, shown) in choices.items()
        ]
        more = f", or one of {len(ways) - MOST_LISTED:,} more" * (len(ways) > MOST_LISTED)
        super().__init__(f"{question} Choose {' or '.join(ways[:MOST_LISTED])}{more}.")


def preview(labels: Iterable[str | None] | Mapping[str, int]) -> str:
    """The first few classes that these labels, or their counts, would give."""
    counts = Counter(labels if isinstance(labels, Mapping) else filter(None, labels))
    first = [f"{name[:24]} ×{counts[name]:,}" for name in sorted(counts, key=natural)[:4]]
    return f"{len(counts):,} classes: {', '.join(first)}{'…' * (len(counts) > 4)}"


def dataset_of(name: str) -> str:
    """A file's name less its part, role and shard: emnist-digits-test-images is emnist-digits."""
    name = re.sub(r"-\d+-of-\d+(-[0-9a-f]+)?|(\.[^./]{1,8})?(\.gz)?$", "", name)
    kept: list[str] = []
    for word in own_words(re.sub(r"\d+x\d+", "", name)):
        if not word.isdigit():
            kept += [word] * (word not in NOT_A_DATASETS_NAME)
        elif word[1:] and kept and kept[-1] + word in name.lower():  # as in cifar10
            kept[-1] += word
    return "-".join(dict.fromkeys(kept))


def one_dataset(names: Iterable[str], only: str | None) -> set[str]:
    """Of the files that hold images, those of the one dataset to import."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name in names:
        groups[dataset_of(name)].append(name)
    nested = sorted((set(own_words(key)) for key in groups), key=len)
    parts = [part for group in groups.values() for part in {named_part(n) or 0 for n in group}]
    if len(parts) == len(set(parts)) and all(own <= nested[-1] for own in nested):
        only = ALL  # train.csv beside mnist_test.csv
    return which_dataset({key or group[0]: group for key, group in groups.items()}, only)


def which_dataset(groups: Mapping[str, list[str]], only: str | None) -> set[str]:
    """`groups` has each dataset's files."""
    if only and only in groups:
        return set(groups[only])
    if len(groups) > 1 and only != ALL:
        choices = {
            key: Choice(key, names[0] + f" and {len(names) - 1:,} more" * (len(names) > 1))
            for key, names in groups.items()
        }
        together = {ALL: Choice("all together", "only if a label means the same in each")}
        raise ChoiceError(f"These look like {len(groups):,} datasets.", "only", choices | together)
    return {name for names in groups.values() for name in names}
