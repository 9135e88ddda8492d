"""Which of the files hold the images, which lie beside them, and why the rest are left out."""

from ...errors import GlassnetError
from ...pictures.open import SUFFIXES
from . import parquet, pictures
from .arrays import idx, npz
from .collector import Collector, Options
from .entries import Entry, suffix
from .labels import Labelled, UnlabelledError, label_pictures
from .labels.class_names import HINT, find_names
from .labels.sheets import Sheet, open_sheet
from .tables import pixels
from .tables.features import holds_features

FORMATS = (idx, npz, parquet, pixels)
"""Of those present, the first is read, unless there are labelled pictures."""
SHEET_SUFFIXES = (".csv", ".tsv", ".jsonl")
MOST_OPENED = 2_000
"""Of the other files. A dataset may have a file of notes for every picture."""


def _with_parquet_as_csv(entries: list[Entry]) -> list[Entry]:
    """Beside pictures or arrays, a Parquet table holds their labels, and is left as it is."""
    beside = any(kind.claims(entry) for kind in (pictures, idx, npz) for entry in entries)
    return entries if beside else parquet.tables_as_csv(entries)


def feature_tables(entries: list[Entry], options: Options) -> list[Entry]:
    """If there are no images, and the largest table holds features: that, and then the rest."""
    entries = _with_parquet_as_csv(entries)
    if any(kind.claims(entry) for kind in (pictures, idx, npz, parquet) for entry in entries):
        return []
    tables = list(filter(pixels.claims, entries))
    main = max(tables, key=lambda e: (e.suffix in SHEET_SUFFIXES, e.size), default=None)
    if not main or not holds_features(main, options):
        return []
    return [main, *(entry for entry in entries if entry is not main)]


def read_entries(entries: list[Entry], collector: Collector, origin: str) -> None:
    entries = _with_parquet_as_csv(entries)
    own = list(filter(pictures.claims, entries))
    others = [entry for entry in entries if not pictures.claims(entry)]
    others.sort(key=lambda entry: (not HINT.search(entry.base), entry.name.count("/")))
    reasons = _open_sheets(others[:MOST_OPENED], collector)
    if own:  # what lies beside pictures is another dataset only if it is no table of labels
        beside = {*reasons, *(sheet.entry.name for sheet in collector.sheets)}
        others = [entry for entry in others if entry.name not in beside]
    kind, files = next(
        ((kind, files) for kind in FORMATS if (files := [e for e in others if kind.claims(e)])),
        (None, []),
    )
    files.sort(key=lambda entry: entry.name)
    if kind is pixels and own and not any(pixels.has_pixels(e, collector) for e in files[:20]):
        kind = None
    labelled: list[Labelled] = []
    try:
        labelled = label_pictures(own, collector, by_name=not kind) if own else []
    except UnlabelledError as error:
        if not kind:
            unused = [*reasons.values(), *(_unused(sheet) for sheet in collector.sheets)]
            raise UnlabelledError(" ".join([str(error), *unused[:2]])) from None
    if labelled:
        pictures.read_pictures(labelled, collector)
    elif kind is pixels and len(files) == len(collector.sheets) and _names_pictures(collector):
        raise GlassnetError(f"{files[0].name} names picture files. Give it together with them.")
    elif kind:
        own = files
        kind.read(files, collector)
    elif reasons:
        raise GlassnetError(next(iter(reasons.values())))
    else:
        raise GlassnetError(
            f"{origin} holds nothing to import. Give pictures in a folder, zip or tar, a CSV of "
            "features or pixels, IDX files, an .npz or Parquet."
        )
    spare = [sheet for sheet in collector.sheets if sheet.entry.name not in collector.used]
    if found := find_names(spare, list(collector.names), " ".join(collector.labels_from)):
        collector.class_names = found[1]
        collector.labels_from.append(f"named by {found[0].entry.name}")
        collector.used.add(found[0].entry.name)
    for sheet in spare:
        if HINT.search(sheet.entry.base) or sheet.entry.suffix in SHEET_SUFFIXES:
            reasons[sheet.entry.name] = _unused(sheet)
    taken = {entry.name for entry in own} | collector.used
    collector.skipped = [pair for pair in collector.skipped if pair[0] not in collector.used]
    usual = "Not a picture." if labelled else f"Not of the same kind as {own[0].name}."
    collector.skipped += [
        (entry.name, reasons.get(entry.name, usual)) for entry in entries if entry.name not in taken
    ]


def _open_sheets(entries: list[Entry], collector: Collector) -> dict[str, str]:
    """Gives why each file that cannot be read cannot. A table of labels must be readable."""
    reasons = {}
    for entry in entries:
        try:
            entry.check_kind()
            if parquet.claims(entry) or (
                entry.is_text() and not pixels.has_pixels(entry, collector)
            ):
                sheet = open_sheet(entry, collector.options.encoding)
                collector.sheets += [sheet] if sheet else []
        except GlassnetError as error:
            if HINT.search(entry.base) and entry.suffix in SHEET_SUFFIXES:
                raise
            reasons[entry.name] = str(error)
    return reasons


def _names_pictures(collector: Collector) -> bool:
    return any(suffix(cell) in SUFFIXES for sheet in collector.sheets for cell in sheet.rows[-1])


def _unused(sheet: Sheet) -> str:
    if sheet.is_made_up:
        return "A sample of a submission has no true labels."
    return f"{sheet.entry.name} has no labels or class names that fit these pictures."
