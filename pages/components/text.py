"""Keeping users' text as text. For HTML, use `html.escape`."""

import io
import re
from collections.abc import Iterable, Mapping

from engine.system.spreadsheet import write_csv

JOINER = "\u2060"


def plain(text: object) -> str:
    """For anything that renders Markdown: labels, captions, alerts, toasts and metrics."""
    escaped = re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"\\{mark[0]}", " ".join(str(text).split()))
    # Emoji codes, icons, arrows and bare links are found after unescaping; this breaks them up.
    return re.sub(
        r"\\[:@<](?=\S)|\\-(?=\\[->])|(?<=www)\\\.", lambda mark: mark[0] + JOINER, escaped
    )


def chart_text(text: object) -> str:
    """For Plotly, which reads HTML tags, entities, $maths$ and %{templates} in its strings."""
    marks = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;", "{": "&#123;"}
    return str(text).translate(str.maketrans(marks))


def file_name(text: str) -> str:
    """For the name of a download."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:80] or "glassnet"


def percent(share: float | None, digits: int = 2) -> str:
    return "–" if share is None or share != share else f"{share:.{digits}%}"


def csv_bytes(rows: Iterable[Mapping[str, object]]) -> bytes:
    """A CSV file that spreadsheets read as UTF-8, and in which no text is a formula."""
    rows = list(rows)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    table: list[Iterable[object]] = [
        columns,
        *([row.get(name) for name in columns] for row in rows),
    ]
    write_csv(text, table)
    return text.getvalue().encode("utf-8-sig", "replace")
