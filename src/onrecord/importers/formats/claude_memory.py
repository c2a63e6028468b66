"""Reads Claude Code's memory: topic files of one fact each, and their index, MEMORY.md."""

import re
from urllib.parse import unquote

from onrecord.importers.documents import Format, ReadResult, SourceDocument
from onrecord.importers.faults import line
from onrecord.importers.formats import markdown_notes
from onrecord.model.imports import ImportEntry
from onrecord.model.vocabulary import Kind

_KINDS = {
    "user": Kind.FACT,
    "feedback": Kind.PREFERENCE,
    "project": Kind.FACT,
    "reference": Kind.POINTER,
}
_LONGEST_SINGLE_FACT = 1_500
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_INDEX_LINE = re.compile(r"\[[^\]\n]+\]\((?:\./)?([^():\n]+\.md)\)[^\n]*")


def _is_topic(document: SourceDocument) -> bool:
    page = document.page
    typed = page.field("type").lower() in _KINDS
    return bool(page.field("name") and (typed or page.field("description")))


def _recognises(document: SourceDocument) -> bool:
    if _is_topic(document):
        return True
    lines = [text.strip().lstrip("-*+ ") for text in document.text.split("\n")]
    content = [text for text in lines if text and not text.startswith("#")]
    links = sum(_INDEX_LINE.fullmatch(text) is not None for text in content)
    return links > 0 and (document.path.name == "MEMORY.md" or links == len(content))


def _read(document: SourceDocument, reading: ReadResult) -> None:
    (_read_topic if _is_topic(document) else _read_index)(document, reading)


def _read_topic(document: SourceDocument, reading: ReadResult) -> None:
    """Add a short topic file as one entry, and split one that is long or has headings."""
    page = document.page
    name, description = page.field("name"), page.field("description")
    kind = _KINDS.get(page.field("type").lower(), Kind.FACT)
    default = markdown_notes.file_date(document, reading)
    body = "\n".join(text.rstrip() for text in page.body.split("\n") if text.strip())
    if description.casefold().rstrip(".") in body.casefold():
        description = ""
    whole = ImportEntry(body=description, place=line(1), headings=(name,), kind=kind, at=default)
    if len(body) <= _LONGEST_SINGLE_FACT and not _HEADING.search(body):
        # The rule, its "Why" and its "How to apply" are of no use apart.
        at = markdown_notes.own_date([body], whole.place, reading) or default
        reading.add(whole.replace(body=f"{description}\n{body}", at=at))
        return
    if description:
        reading.add(whole)
    for _, entry in markdown_notes.entries(document, reading, name):
        reading.add(entry.replace(kind=kind))


def _read_index(document: SourceDocument, reading: ReadResult) -> None:
    """Set aside an index's links to other files, and add its other lines as entries."""
    for _, entry in markdown_notes.entries(document, reading, named=True):
        if link := _INDEX_LINE.fullmatch(entry.body):
            reading.index.append((document.path.parent / unquote(link[1]), entry))
        else:
            reading.add(entry)


FORMAT = Format(name="claude-code", recognises=_recognises, read=_read)
