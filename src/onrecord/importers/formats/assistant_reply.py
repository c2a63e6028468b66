"""Reads an assistant's listing of its memory: `[date] - text` lines under categories."""

import re
from itertools import pairwise

from onrecord.importers import dates
from onrecord.importers.documents import Format, ReadResult, SourceDocument
from onrecord.importers.faults import FileError, line
from onrecord.importers.formats import markdown_notes
from onrecord.model.imports import ImportEntry

_Lines = list[tuple[int, str]]

_ENTRY = re.compile(
    r"(?:[-*•]\s+)?\[(?P<date>(?:date )?unknown|(?=[^\]]{0,30}\d{4})[^\]]{4,40})\]\s*[-–—:]\s*",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{1,6}\s+(.+)|(?:\d\.\s+)?\*\*([^*]+)\*\*:?|(?:\d\.\s+)?([\w ]{1,30}):")
_MONTH_OR_YEAR = re.compile(r"\d{4}(?:-\d\d)?")
_FENCES = ("```", "~~~")


def _recognises(document: SourceDocument) -> bool:
    """Return whether most of the listing's lines, headings aside, are dated entries."""
    if document.page.fields:
        return False
    listing, _ = _parts(document.text)
    content = [text for _, text in listing if not _HEADING.fullmatch(text)]
    return 2 * sum(_ENTRY.match(text) is not None for text in content) > len(content)


def _read(document: SourceDocument, reading: ReadResult) -> None:
    fences = [number for number, text in _lines(document.text) if text.startswith(_FENCES)]
    if len(fences) % 2:
        message = "The block never ends, so the reply may be cut short. Copy all of it."
        raise FileError("invalid_entry", line(fences[-1]), message)
    listing, around = _parts(document.text)
    for number, _ in around:
        reading.skip(line(number), "it stands outside the assistant's list")
    _read_listing(_unwrapped(listing), document, reading)


def _read_listing(listing: _Lines, document: SourceDocument, reading: ReadResult) -> None:
    heading = ""
    for (number, text), (_, following) in pairwise([*listing, (0, "")]):
        if not (title := _HEADING.fullmatch(text)):
            entry = _entry(text, line(number), reading)
            reading.add(markdown_notes.under(entry, markdown_notes.titled(document, [heading])))
        elif not following or _HEADING.fullmatch(following):
            reading.skip(line(number), "it is a heading with nothing under it")
        else:
            heading = next(filter(None, title.groups())).strip("*: ")


def _entry(text: str, place: str, reading: ReadResult) -> ImportEntry:
    match = _ENTRY.match(text)
    if not match:
        return ImportEntry(body=text, place=place)
    written = "" if "unknown" in match["date"].lower() else match["date"]
    if _MONTH_OR_YEAR.fullmatch(written):
        reading.warn("Dates that give only a month or year were taken as its first day.")
        written = f"{written}-01-01"[:10]
    return ImportEntry(body=text[match.end() :], place=place, at=dates.read(written, place))


def _unwrapped(listing: _Lines) -> _Lines:
    """Join each line that starts in lower case to the entry before it."""
    joined: list[tuple[int, list[str]]] = []
    after_entry = False
    for number, text in listing:
        if after_entry and text[0].islower():
            joined[-1][1].append(text)
        else:
            joined.append((number, [text]))
            after_entry = not _HEADING.fullmatch(text)
    return [(number, " ".join(texts)) for number, texts in joined]


def _parts(text: str) -> tuple[_Lines, _Lines]:
    """Split the lines into the listing and the chat around it.

    Only a code fence separates the two. Without one, every line belongs to the listing.
    """
    inside: _Lines = []
    outside: _Lines = []
    fenced = False
    for number, content in _lines(text):
        if content.startswith(_FENCES):
            fenced = not fenced
        else:
            (inside if fenced else outside).append((number, content))
    # Notes that merely quote a log have structure of their own around it.
    if inside and not any(_ENTRY.match(t) or t.startswith("#") for _, t in outside):
        return inside, outside
    return sorted(inside + outside), []


def _lines(text: str) -> _Lines:
    """Return the non-blank lines, stripped, with their numbers."""
    lines = enumerate(map(str.strip, text.split("\n")), start=1)
    return [(number, content) for number, content in lines if content]


FORMAT = Format(name="assistant-reply", recognises=_recognises, read=_read)
