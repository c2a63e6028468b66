"""Reads the task groups in Codex's MEMORY.md, without its lists of sessions and keywords."""

import re

from onrecord.importers.documents import Format, ReadResult, SourceDocument
from onrecord.importers.formats import markdown_notes

_TASK_GROUP = re.compile(r"^# Task Group:", re.MULTILINE)
_BOOKKEEPING = frozenset({"rollout_summary_files", "keywords"})


def _recognises(document: SourceDocument) -> bool:
    return _TASK_GROUP.search(document.text) is not None


def _read(document: SourceDocument, reading: ReadResult) -> None:
    for block, entry in markdown_notes.entries(document, reading):
        if _BOOKKEEPING.intersection(block.headings):
            reading.skip(entry.place, "it is Codex's index of its own sessions")
        else:
            headings = (heading.removeprefix("Task Group:").strip() for heading in block.headings)
            reading.add(markdown_notes.under(entry, headings))


FORMAT = Format(name="codex", recognises=_recognises, read=_read)
