"""Reads the output of Mem0's `get_all`, from the library or platform, in one page or more."""

from typing import Any

from onrecord.importers import dates
from onrecord.importers.documents import Format, ReadResult, SourceDocument, as_object, text_field
from onrecord.model.imports import ImportEntry

_DEFAULT_ROWS = 20


def _recognises(document: SourceDocument) -> bool:
    rows = _rows(document)
    if not rows:
        return any(_is_page(value) for _, value in document.values)
    return any(map(_is_row, rows))


def _read(document: SourceDocument, reading: ReadResult) -> None:
    rows = _rows(document)
    for number, row in enumerate(rows, start=1):
        place = f"entry {number}"
        reading.add(_entry(as_object(row, place), place))
    _warn(rows, [item for item in document.items if _is_page(item)], reading)


def _warn(rows: list[dict[str, Any]], pages: list[dict[str, Any]], reading: ReadResult) -> None:
    """Warn if the export looks incomplete, mixes users, or has data that is not imported."""
    last = pages[-1] if pages else {}
    is_cut = len(rows) == _DEFAULT_ROWS and "count" not in last
    reading.partial = bool(last.get("next") or (pages and pages[0].get("previous")) or is_cut)
    if last.get("next"):
        reading.warn("This is one page of several. Export and import the others too.")
    elif is_cut:
        reading.warn("It has 20 rows, where get_all stops by default. Raise top_k to get the rest.")
    if len({str(row["user_id"]) for row in rows if row.get("user_id")}) > 1:
        reading.warn("It holds the memories of several users, which are all imported as yours.")
    if any(row.get("metadata") or row.get("categories") for row in rows):
        reading.warn("Mem0's metadata and categories are not kept.")
    if any(page.get("relations") for page in pages):
        reading.warn("Mem0's graph relations are not kept.")


def _entry(row: dict[str, Any], place: str) -> ImportEntry:
    return ImportEntry(
        body=text_field(row, "memory", place),
        place=place,
        at=dates.read(row.get("updated_at") or row.get("created_at"), place),
        until=dates.read(row.get("expiration_date"), place),
    )


def _rows(document: SourceDocument) -> list[Any]:
    items = document.items
    return [row for item in items for row in (item["results"] if _is_page(item) else [item])]


def _is_row(row: object) -> bool:
    """Return whether a value looks like a Mem0 row.

    Other JSON has a "memory" key too, but as a size or a table of settings.
    """
    if not isinstance(row, dict):
        return False
    return isinstance(row.get("memory"), str) or {"id", "memory"} <= row.keys()


def _is_page(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("results"), list)


FORMAT = Format(name="mem0", recognises=_recognises, read=_read)
