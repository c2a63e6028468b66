"""Reads any Markdown or plain text: CLAUDE.md, AGENTS.md, GEMINI.md, a diary, pasted notes."""

import re
from collections.abc import Iterable
from datetime import datetime

from onrecord.importers import dates, file_titles, markdown_blocks, note_blocks, note_markup
from onrecord.importers.documents import Format, ReadResult, SourceDocument, check_headings
from onrecord.importers.faults import line
from onrecord.importers.markdown_blocks import Block
from onrecord.model.imports import GENERIC_HEADING, ImportEntry

_GENERIC = re.compile(GENERIC_HEADING, re.IGNORECASE)
_OTHER_SUFFIXES = (".csv", ".tsv", ".yaml", ".yml", ".toml", ".html", ".htm", ".xml", ".rtf")
_OTHER_MARKUP = re.compile(r"\s*(?:<!doctype|<html|<\?xml|%PDF|\{\\rtf)", re.IGNORECASE)
# A date elsewhere in a text is more often a deadline than the day of writing.
_OPENING_DATE = re.compile(
    rf"[\[(*]*(?:(?:as of|updated:?) (?P<said>{dates.DATE})"
    rf"|(?P<label>{dates.DATE})(?:[\])*:]|\s+[-–—(]|T\d|$))",
    re.IGNORECASE,
)
_DATED_NAME = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")


def entries(
    document: SourceDocument, reading: ReadResult, title: str = "", *, named: bool = False
) -> list[tuple[Block, ImportEntry]]:
    """Return each block of the body with its entry, for a format to refine or add as it is.

    Args:
        title: The first heading of every entry.
        named: Whether the file's name says what its entries are about, too.
    """
    default, page = file_date(document, reading), document.page
    if page.misread:
        reading.warn("Its header is not YAML, or never ends, so it was read as text.")
    cut = markdown_blocks.cut if document.plain else note_blocks.blocks
    pairs = []
    for block in cut(page.body, reading):
        place = line(block.line)
        at = own_date([block.text, *reversed(block.headings)], place, reading) or default
        entry = ImportEntry(body=block.text, place=place, at=at)
        headings = [title, *block.headings]
        pairs.append((block, under(entry, titled(document, headings) if named else headings)))
    return pairs


def titled(document: SourceDocument, headings: list[str]) -> list[str]:
    """Return an entry's headings, led by what the name of its file adds to them."""
    if document.plain:
        return headings
    filled = [heading for heading in headings if not note_markup.is_unfilled(heading)]
    # A generic heading is left out of the text, and so cannot stand in for the name.
    shown = [heading for heading in filled if not _GENERIC.fullmatch(heading)]
    return [*file_titles.title_of(document.path, document.page, shown), *filled]


def under(entry: ImportEntry, headings: Iterable[str]) -> ImportEntry:
    """Return the entry placed under these headings.

    All of them form its section. Generic ones are left out of its `headings`.
    """
    distinct = [heading for heading in dict.fromkeys(headings) if heading]
    check_headings(distinct, entry.place)
    telling = tuple(heading for heading in distinct if not _GENERIC.fullmatch(heading))
    return entry.replace(headings=telling, section=" > ".join(distinct) or None)


def own_date(texts: Iterable[str], place: str, reading: ReadResult) -> datetime | None:
    """Return the first unambiguous date that opens one of these texts, or None.

    An ambiguous date adds a warning to `reading`.
    """
    for match in filter(None, map(_OPENING_DATE.match, texts)):
        meanings = dates.meanings_of(match["said"] or match["label"])
        if len(meanings) == 1:
            return meanings[0]
        if meanings:
            reading.warn(f"The date for {place} could mean two days, so it was not used.")
    return None


def file_date(document: SourceDocument, reading: ReadResult) -> datetime | None:
    """Return the date in a file's front matter, or else at the start of its name, or None."""
    named = _DATED_NAME.match(document.path.name)
    in_name = next(iter(dates.meanings_of(named[0]) if named else ()), None)
    return document.page.date(reading.warn) or in_name


def _recognises(document: SourceDocument) -> bool:
    other = document.path.suffix.lower() in _OTHER_SUFFIXES or _OTHER_MARKUP.match(document.text)
    return not other


def _read(document: SourceDocument, reading: ReadResult) -> None:
    if document.page.field("excalidraw-plugin") and not document.plain:
        reading.skip(line(1), "it is a drawing")
        return
    for _, entry in entries(document, reading, document.page.field("title"), named=True):
        reading.add(entry)
    if document.page.fields and not reading.entries:
        reading.skip(line(1), "it is a header with nothing under it")


FORMAT = Format(name="notes", recognises=_recognises, read=_read)
