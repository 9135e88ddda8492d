"""Names for classes that are only numbers or codes, from a list or a mapping beside them."""

import re
from collections import Counter

from ...names import LONGEST_NAME
from ..parts import words
from ..tables.lines import NUMBER
from .labelling import code
from .sheets import Sheet

HINT = re.compile(r"class|label|name|map|categor|synset|words|meta", re.IGNORECASE)


def find_names(
    sheets: list[Sheet], labels: list[str], dataset: str
) -> tuple[Sheet, dict[str, str]] | None:
    """The file that names these labels, and each one's name. `dataset` settles a tie."""
    if 2 * sum(bool(re.search(r"\d", label)) for label in labels) <= len(labels):
        return None
    found = [(sheet, names) for sheet in sheets if (names := _names(sheet, labels))]

    def nearness(pair: tuple[Sheet, dict[str, str]]) -> tuple[int, int]:
        return len(set(words(pair[0].entry.name)) & set(words(dataset))), len(pair[1])

    best = [pair for pair in found if nearness(pair) == max(map(nearness, found))]
    return best[0] if best and all(names == best[0][1] for _, names in best) else None


def _names(sheet: Sheet, labels: list[str]) -> dict[str, str]:
    hinted, codes = HINT.search(sheet.entry.base), set(map(code, labels))
    keyed = any(code(cell) in codes for cell in sheet.rows[0])
    titles, columns = sheet.headed(False if keyed else None)
    named: dict[str, str] = {}
    for keys in ([code(cell) for cell in column] for column in columns):
        shared = len(codes & set(keys))
        if len(set(keys)) == len(keys) and shared >= len(codes) * (0.5 if hinted else 1):
            others = [
                (t, c) for t, c in zip(titles, columns, strict=True) if [*map(code, c)] != keys
            ]
            named = dict(zip(keys, _name_column(sheet, others), strict=False))
            break
    else:
        if hinted and all(map(str.isdecimal, codes)):
            named = _by_position(sheet, {int(number) for number in codes})
    names = {label: named[code(label)] for label in labels if named.get(code(label))}
    shares = Counter(name.casefold() if name[2:] else name for name in names.values())
    return {  # two classes of one name stay two
        label: name[: LONGEST_NAME - 20]
        + f" ({label})" * (shares[name.casefold() if name[2:] else name] > 1)
        for label, name in names.items()
    }


def _name_column(sheet: Sheet, columns: list[tuple[str, list[str]]]) -> list[str]:
    texts = [
        (title, column)
        for title, column in columns
        if not all(NUMBER.fullmatch(cell) or cell.startswith("U+") for cell in column)
        and 2 * len(set(column)) > len(column)
        and not re.search(r"\.(png|jpe?g)$", column[0], re.IGNORECASE)
    ]
    if texts:
        return max(texts, key=lambda pair: "name" in pair[0].lower())[1]
    points = columns[0][1] if columns and "mapping" in sheet.entry.base.lower() else []
    if all(point.isdecimal() and len(point) < 6 and 32 < int(point) < 0xD800 for point in points):
        return [chr(int(point)) for point in points]  # EMNIST gives each class's character code
    return []


def _by_position(sheet: Sheet, numbers: set[int]) -> dict[str, str]:
    """A name a line. The labels must show whether the lines count from 0 or from 1."""
    names = [" ".join(filter(None, row)) for row in sheet.rows]
    if len(names) > len(numbers) and len(sheet.headed()[1][0]) < len(names):
        names = names[1:]
    first = 0 if 0 in numbers else 1
    fits = max(numbers) < len(names) if first == 0 else max(numbers) == len(names)
    listed = len(set(names)) == len(names) and not any(re.match(r"\d+\b", n) for n in names[-1:])
    return {str(n): name for n, name in enumerate(names, first)} if fits and listed else {}
