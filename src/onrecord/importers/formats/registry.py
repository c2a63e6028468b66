"""Detects a file's format. To add a format, write a module with a `FORMAT` and list it here."""

from onrecord.importers.documents import Format, SourceDocument
from onrecord.importers.faults import check_line_count
from onrecord.importers.formats import (
    assistant_reply,
    basic_memory,
    claude_export,
    claude_memory,
    codex_memory,
    json_rules,
    markdown_notes,
    mcp_memory,
    mem0,
)

# The first to recognise a file reads it, so the most general comes last.
_JSON_FORMATS = (mem0.FORMAT, mcp_memory.FORMAT, claude_export.FORMAT, json_rules.FORMAT)
_TEXT_FORMATS = (
    basic_memory.FORMAT,
    claude_memory.FORMAT,
    codex_memory.FORMAT,
    assistant_reply.FORMAT,
    markdown_notes.FORMAT,
)


def recognise(document: SourceDocument) -> Format | None:
    """Return the first format that recognises a document, or None."""
    if not document.is_json:
        check_line_count(document.text)
    formats = _JSON_FORMATS if document.is_json else _TEXT_FORMATS
    return next((known for known in formats if known.recognises(document)), None)
