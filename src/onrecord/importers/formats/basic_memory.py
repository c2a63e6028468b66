"""Reads Basic Memory notes: `- [category] observation`, `- relation [[Target]]`, prose."""

import re

from onrecord.importers import dates
from onrecord.importers.documents import Format, ReadResult, SourceDocument
from onrecord.importers.formats import markdown_notes
from onrecord.model.imports import ImportEntry
from onrecord.model.vocabulary import Kind

# Two letters at least and a space after, which leaves out task boxes and links.
_CATEGORY = re.compile(r"\[([^\W\d][\w -]{1,39})\]\s+")
_RELATION = re.compile(r"(\w+) \[\[([^\]\n]+)\]\]")
_EFFECTIVE = re.compile(
    r"@effective(?::(?P<on>\d\S*)|[\[(](?P<since>[^,\n]{0,40}),(?P<until>[^\])\n]{0,40})[\])]) ?"
)
_KINDS = {kind.value: kind for kind in Kind}


def _recognises(document: SourceDocument) -> bool:
    return bool(document.page.field("permalink") and document.page.field("title"))


def _read(document: SourceDocument, reading: ReadResult) -> None:
    for block, entry in markdown_notes.entries(document, reading, document.page.field("title")):
        reading.add(_with_validity(_item(entry)) if block.listed else entry)


def _item(entry: ImportEntry) -> ImportEntry:
    """Rewrite a relation as plain words, or turn a `[category]` into a kind or a heading."""
    if relation := _RELATION.match(entry.body):
        words = f"{relation[1].replace('_', ' ')} {relation[2]}"
        return entry.replace(body=words + entry.body[relation.end() :])
    if not (category := _CATEGORY.match(entry.body)):
        return entry
    entry = entry.replace(body=entry.body[category.end() :])
    if kind := _KINDS.get(category[1].lower()):
        return entry.replace(kind=kind)
    # Keep a category such as "risk" or "idea", without which the text would read as a fact.
    return entry.replace(headings=(*entry.headings, category[1]))


def _with_validity(entry: ImportEntry) -> ImportEntry:
    """Move an `@effective` date or range from the text to the entry's `at` and `until`."""
    if not (match := _EFFECTIVE.search(entry.body)):
        return entry
    since = (match["on"] or match["since"]).rstrip(".,;")
    return entry.replace(
        body=entry.body[: match.start()] + entry.body[match.end() :],
        at=dates.read(since, entry.place) or entry.at,
        until=dates.read(match["until"], entry.place),
    )


FORMAT = Format(name="basic-memory", recognises=_recognises, read=_read)
