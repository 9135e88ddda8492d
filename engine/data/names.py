"""The names that users give to datasets and classes."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from ..errors import GlassnetError

LONGEST_NAME = 100
FULL_WIDTH = str.maketrans("０１２３４５６７８９．－", "0123456789.-")
MISSING = re.compile(r"|NaN|nan|NAN|-?inf|-?Infinity|<NA>|#?[nN]/[aA]|#[A-Z/0]+[!?]")
"""Nothing, or what NumPy, pandas and spreadsheets write in its place."""


def tidy(text: str) -> str:
    """In NFC, on one line, with single spaces."""
    visible = re.sub(r"[\x00-\x1f\x7f\ufeff]", " ", text).encode(errors="replace").decode()
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def checked(text: str, what: str) -> str:
    name = tidy(text)
    if not 0 < len(name) <= LONGEST_NAME:
        given = f', and "{name[:30]}…" has {len(name):,}' if name else ""
        raise GlassnetError(f"The name of a {what} needs 1 to {LONGEST_NAME} characters{given}.")
    return name


def label_name(text: str) -> str:
    """A label as a class name. 7, ７, 7.0 and 7.000e+00 are one class; 7,000 is another."""
    name = tidy(text)
    narrow = name.translate(FULL_WIDTH)
    if re.fullmatch(r"-?\d{1,9}(?!,\d{3}$)([.,]\d+([eE][-+]?\d\d?)?|[eE][-+]\d\d?)", narrow):
        number = float(narrow.replace(",", "."))
        return str(int(number)) if number.is_integer() else name
    return narrow if narrow.isdecimal() else name


def label_names(labels: Sequence[str]) -> list[str]:
    """As `label_name`, but beside a plain 1, the point in 1.000 may mark thousands."""
    plain = any(label.strip().isdecimal() for label in labels)
    return [
        tidy(label) if plain and re.fullmatch(r"[1-9]\d{0,2}\.000", label) else label_name(label)
        for label in labels
    ]


def is_missing(label: str, among_numbers: bool) -> bool:
    """Whether a cell says that there is no label. Among words, "NA" may be a syllable."""
    text = label.strip()
    return bool(MISSING.fullmatch(text)) or (among_numbers and text.lower() in ("na", "null"))


def natural(name: str) -> tuple[list[str | int], str]:
    """A key that sorts 2 before 10."""
    pieces = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], name


def gist(name: str) -> str:
    """What all spellings of a name share."""
    word = len(name) > 2 and sum(map(str.isalpha, name)) > 2
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".") if word else name


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each name's commonest spelling: "Cat" and "cat" are one class, but "A" and "a" are two."""
    usual = {gist(name): name for name in sorted(counts, key=lambda name: (counts[name], name))}
    return {name: usual[gist(name)] for name in counts}


def heading_key(name: str) -> str:
    """The same for a column called "Body Mass (g)" and one called "body_mass_g"."""
    return re.sub(r"[\s_.()-]", "", unicodedata.normalize("NFKC", tidy(name)).casefold()) or name
