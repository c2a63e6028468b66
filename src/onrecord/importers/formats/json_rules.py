"""Reads a rules file such as `.cursorrules` that was written as JSON."""

from collections.abc import Iterator

from onrecord.importers.documents import Format, ReadResult, SourceDocument
from onrecord.importers.formats import markdown_notes
from onrecord.importers.json_values import SUFFIXES
from onrecord.importers.rules_files import is_rules_file
from onrecord.model.imports import ImportEntry


def _recognises(document: SourceDocument) -> bool:
    return is_rules_file(document.path) and document.path.suffix.lower() not in SUFFIXES


def _read(document: SourceDocument, reading: ReadResult) -> None:
    for number, (keys, text) in enumerate(_texts(document.items, ()), start=1):
        reading.add(markdown_notes.under(ImportEntry(body=text, place=f"entry {number}"), keys))


def _texts(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each value with the keys that lead to it. A list's flat objects stay whole."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _texts(inner, (*keys, key.replace("_", " ")))
    elif isinstance(value, list):
        for inner in value:
            fields = inner.items() if isinstance(inner, dict) and keys else ()
            flat = {key: v for key, v in fields if not isinstance(v, dict | list)}
            if len(flat) == len(fields) > 0:
                yield keys, "; ".join(f"{key}: {v}" for key, v in flat.items())
            else:
                name = [v for k, v in flat.items() if k in ("name", "title") and isinstance(v, str)]
                yield from _texts(inner, (*keys, *name[:1]))
    elif value is not None and str(value) not in keys:
        yield keys, str(value)


FORMAT = Format(name="json-rules", recognises=_recognises, read=_read)
