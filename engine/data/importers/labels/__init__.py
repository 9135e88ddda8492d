"""Where pictures' labels come from: folders, files' names or tables. If in doubt, it asks."""

from collections import Counter, defaultdict
from itertools import product
from typing import NamedTuple

from ....errors import GlassnetError
from ...names import tidy
from ..choices import Choice, ChoiceError, preview, which_dataset
from ..collector import Collector
from ..entries import Entry
from ..parts import named_part
from . import file_names, folders
from .keyed import read_keyed
from .labelling import Labelling, code, distinct, repeats, translation
from .sheets import is_named_as_labels, likely_columns


class Labelled(NamedTuple):
    entry: Entry
    label: str
    part: int | None


class UnlabelledError(GlassnetError):
    """Nothing says which class each picture is of."""


def label_pictures(
    entries: list[Entry], collector: Collector, by_name: bool = True
) -> list[Labelled]:
    """Without `by_name`, files' names alone are not enough, unless the user asks for them."""
    options = collector.options
    entries, left_out = _one_dataset(entries, options.only)
    names = [entry.name for entry in entries]
    places = folders.places(map(_folder, entries))
    parts = [places[_folder(entry)].part for entry in entries]
    if set(parts) == {None} and not any(place.steps for place in places.values()):
        parts = [named_part(entry.base) for entry in entries]
        parts = parts if len(set(parts)) > 1 and None not in parts else [None] * len(parts)
    keyed = read_keyed(collector.sheets, names, parts)
    every_level, levels = folders.labellings([places[_folder(entry)].steps for entry in entries])
    every_piece, pieces = file_names.labellings(names, parts)
    columns = keyed.labellings()
    likely = _plausible(levels, pieces if by_name or levels else [], columns)
    if options.labels or (options.label_column and columns):
        wanted = tidy(options.labels or options.label_column or "").lower()
        known = [*likely, *pieces, *every_level, *every_piece, *columns]
        if not (asked := [labelling for labelling in known if labelling.key.lower() == wanted]):
            raise _which(f'There are no labels "{wanted}".', likely or known)
        likely = asked[:1]
    if len(likely) > 1:
        raise _which("The labels can be read in more ways than one.", likely)
    if not likely:
        raise UnlabelledError(
            "Nothing gives these pictures two classes or more. They need a folder for each class "
            "(cats/1.jpg), the class in each name (cat.1.jpg), or a table of names and labels."
        )
    [chosen] = likely
    collector.labels_from.append(chosen.source)
    enough = chosen.covered / 2
    others = (
        r for r in (*every_level, *pieces, *columns) if repeats(r.labels) and r.covered > enough
    )
    collector.labellings = _choices(distinct([chosen, *others]))
    collector.verbatim = chosen.key not in keyed.columns
    collector.notes += keyed.notes
    collector.skipped += left_out
    collector.used.update(keyed.part_files)
    for column in columns:
        if column.source in chosen.source:
            collector.used.update(keyed.sources[column.key][1])
    labelled = []
    for n, (entry, label) in enumerate(zip(entries, chosen.labels, strict=True)):
        if label:
            labelled.append(Labelled(entry, label, keyed.parts[n]))
        elif n in keyed.conflicts[chosen.key]:
            collector.skipped.append((entry.name, "It has several labels."))
        else:
            collector.skipped.append((entry.name, f"No label in {chosen.source}."))
    return labelled


def _folder(entry: Entry) -> str:
    return entry.name.rpartition("/")[0]


def _choices(labellings: list[Labelling]) -> dict[str, Choice]:
    return {r.key: Choice(r.source, preview(r.labels)) for r in labellings}


def _which(question: str, labellings: list[Labelling]) -> ChoiceError:
    return ChoiceError(question, "labels", _choices(labellings))


def _one_dataset(
    entries: list[Entry], only: str | None
) -> tuple[list[Entry], list[tuple[str, str]]]:
    """Folders that each have their own parts are datasets, unless their classes' names agree."""
    masks = folders.masks(map(_folder, entries))
    left_out = [(e.name, "The mask of another picture.") for e in entries if _folder(e) in masks]
    entries = [entry for entry in entries if _folder(entry) not in masks]
    places = folders.places(map(_folder, entries))
    files: dict[str, list[str]] = defaultdict(list)
    classes: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        steps, _, above = places[_folder(entry)]
        if above and steps[above:]:
            files["/".join(steps[:above])].append(entry.name)
            classes["/".join(steps[:above])].add(steps[above])
    shared = set.intersection(*classes.values()) if classes else set()
    if len(files) > 1 and all(map(str.isdecimal, shared)):
        kept = which_dataset(files, only)
        left_out += [(e.name, "From another dataset.") for e in entries if e.name not in kept]
        entries = [entry for entry in entries if entry.name in kept]
    return entries, left_out


def _plausible(
    levels: list[Labelling], pieces: list[Labelling], columns: list[Labelling]
) -> list[Labelling]:
    """One labelling if the evidence settles it; else those for the user to choose from."""
    tables = likely_columns(columns)
    # Columns that are named as labels are not overruled by another that repeats the paths.
    witnesses = tables if any(map(is_named_as_labels, tables)) else columns
    for path, column in product((*levels, *pieces), witnesses):
        if joined := _joined(path, column):
            return [joined]
    if all(map(folders.is_grouping, levels)) and (tables or pieces):
        return tables if any(map(is_named_as_labels, tables)) else tables + pieces
    across = [piece for piece in pieces if len(levels) == 1 and _crosses(piece, levels[0])]
    return [*tables, *levels, *across]


def _joined(path: Labelling, column: Labelling) -> Labelling | None:
    """Where a table agrees with the paths, each labels the pictures that the other does not."""
    names = translation(column.labels, path.labels)
    if names is None:
        return None
    by_code = {code(name): name for name in path.classes}
    same = {name: by_code[code(name)] for name in column.classes if code(name) in by_code}
    if len(names) < 2 and 2 * len(same) <= len(column.classes):
        return None
    names = same | names
    pairs = zip(path.labels, column.labels, strict=True)
    labels = [own or (other and names.get(other, other)) for own, other in pairs]
    if path.is_numbers and not column.is_numbers:
        back = {name: word for word, name in names.items()}
        labels = [label and back.get(label, label) for label in labels]
    return Labelling(path.key, f"{path.source} and {column.source}", labels)


def _crosses(piece: Labelling, level: Labelling) -> bool:
    """Whether the same words or digits name files in most folders: anna/cat_1, ben/cat_1."""
    pairs = Counter(pair for pair in zip(piece.labels, level.labels, strict=True) if all(pair))
    is_words = all(name.replace("_", "").isalpha() for name in piece.classes)
    is_digits = max(map(len, piece.classes)) == 1 and not level.is_numbers
    most = len(pairs) > 0.75 * len(piece.classes) * len(level.classes)
    return most and (is_words or (is_digits and pairs.total() >= 2 * len(pairs)))
