"""Reads the MCP memory server's graph: its JSON Lines file, or the reply of `read_graph`."""

from collections.abc import Iterator
from typing import Any

from onrecord.importers.documents import Format, ReadResult, SourceDocument, as_object, text_field
from onrecord.importers.faults import FileError, line
from onrecord.model.imports import ImportEntry


def _recognises(document: SourceDocument) -> bool:
    rows = (row for _, row in _rows(document) if isinstance(row, dict))
    return any("entityType" in row or "relationType" in row for row in rows)


def _read(document: SourceDocument, reading: ReadResult) -> None:
    for place, value in _rows(document):
        row = as_object(value, place)
        if row.get("type") == "relation" or "relationType" in row:
            one, how, other = (text_field(row, k, place) for k in ("from", "relationType", "to"))
            reading.add(ImportEntry(body=f"{one} {how.replace('_', ' ')} {other}", place=place))
        else:
            _read_entity(row, place, reading)
    if len({number for number, _ in document.values}) < len(document.values):
        reading.warn("Some lines hold two objects, a known fault of the server. Both were read.")


def _read_entity(row: dict[str, Any], place: str, reading: ReadResult) -> None:
    """Add an entry for each of an entity's observations, or its name if it has none."""
    name, sort = text_field(row, "name", place), text_field(row, "entityType", place, needed=False)
    heading = " ".join((f"{name} ({sort})" if sort else name).split())
    observations = row.get("observations") or []
    if not isinstance(observations, list) or not all(isinstance(o, str) for o in observations):
        raise FileError("invalid_entry", place, "It needs 'observations' as a list of texts.")
    for observation in observations:
        reading.add(
            ImportEntry(body=observation, place=place, headings=(heading,) if heading else ())
        )
    if not observations:
        reading.add(ImportEntry(body=heading, place=place))


def _rows(document: SourceDocument) -> Iterator[tuple[str, Any]]:
    """Yield each entity and relation with its place in the file."""
    for number, value in document.values:
        rows = value
        if isinstance(value, dict) and isinstance(value.get("entities"), list):
            relations = value.get("relations") or []
            rows = value["entities"] + (relations if isinstance(relations, list) else [relations])
        if isinstance(rows, list):
            yield from ((f"entry {n}", row) for n, row in enumerate(rows, start=1))
        else:
            yield line(number), value


FORMAT = Format(name="mcp-memory", recognises=_recognises, read=_read)
