"""What the names of files and folders say: which part they are, and of which dataset."""

import re

from ..dataset import TEST, TRAIN, VALIDATION

PART_WORDS = {
    **dict.fromkeys(("train", "training", "trainval", "trn"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing", "tst", "t10k", "eval", "evaluation", "holdout"), TEST),
}
PART_SUFFIXES = {"tra": TRAIN, "tes": TEST}
HOLDER_WORDS = {
    *("image", "images", "img", "imgs", "jpegimages", "jpg", "jpeg", "png"),
    *("data", "dataset", "set", "split", "files"),
}
"""They say that something holds pictures, and not of what."""
_PLAIN = {*HOLDER_WORDS, "public", "private", "final"}
_PART = re.compile(
    rf"(?:public|private|final)?({'|'.join(PART_WORDS)})(?:s|{'|'.join(HOLDER_WORDS)}|labels)?"
)


def words(name: str) -> list[str]:
    return re.findall(r"t10k|[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_part(name: str) -> int | None:
    """The part that a name such as mnist_test.csv speaks of."""
    found = (match[1] for word in reversed(words(name)) if (match := _PART.fullmatch(word)))
    suffix = name.lower().removesuffix(".gz").rpartition(".")[2] if "." in name else ""
    return PART_WORDS.get(next(found, ""), PART_SUFFIXES.get(suffix))


def own_words(name: str) -> list[str]:
    """Without those that name a part or a holder of pictures."""
    return [word for word in words(name) if word not in _PLAIN and not _PART.fullmatch(word)]


def is_part(name: str) -> bool:
    """Whether it names a part and nothing else: "Training set" does, "test tube" does not."""
    return named_part(name) is not None and all(map(str.isdigit, own_words(name)))
