"""Gives the entries of one file their origin, date, folder and project, and masks their ids."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from onrecord.importers.documents import SourceDocument
from onrecord.importers.file_titles import label_of
from onrecord.importers.rules_files import governed_folder
from onrecord.language.words import word_sequence
from onrecord.model import inputs
from onrecord.model.imports import ImportEntry
from onrecord.vault.workspace.projects import repository_root

_MARK = "[id]"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ANY = re.compile(_UUID, re.IGNORECASE)
# In a text only labelled UUIDs are masked: any other may be the very thing to remember.
_LABELLED = re.compile(
    rf"((?:session|thread|conversation|account|user)[_ -]?(?:id|uuid)?\W{{1,5}}"
    rf"|rollout-[\dT-]{{20}}){_UUID}|{_UUID}(?=\.jsonl\b)",
    re.IGNORECASE,
)


def origin_of(path: Path) -> str:
    """Return a path as a record's origin, with every UUID masked.

    An export's folder is often named after the account.
    """
    return inputs.storable(_ANY.sub(_MARK, str(path)))


def is_masked(origin: str) -> bool:
    """Return whether an origin has lost a part of its path, and so may stand for several files."""
    return _MARK in origin


def finished(document: SourceDocument, entries: Iterable[ImportEntry]) -> Iterator[ImportEntry]:
    """Yield the entries with ids masked, and with origin, default date and expiry added."""
    origin = origin_of(document.path)
    for entry in entries:
        # The date as the source wrote it: the wording must be the same in every time zone.
        until = f" (valid until {entry.until:%Y-%m-%d})" if entry.until else ""
        yield entry.replace(
            body=_without_labelled_ids(entry.body) + until,
            headings=tuple(inputs.storable(_without_labelled_ids(h)) for h in entry.headings),
            section=entry.section and inputs.storable(_ANY.sub(_MARK, entry.section)),
            origin=origin,
            at=entry.at or document.modified,
            undated=entry.at is None,
        )


def with_former(entries: list[ImportEntry], plain: Sequence[ImportEntry]) -> list[ImportEntry]:
    """Return a text file's entries, each with the text of the plain entry that had its line."""
    plain = sorted(plain, key=_line)
    lines, texts = list(map(_line, plain)), {entry.text for entry in plain}

    def former(entry: ImportEntry) -> str | None:
        index = bisect_right(lines, _line(entry))
        return plain[index - 1].text if index and entry.text not in texts else None

    return [entry.replace(former=former(entry)) for entry in entries]


def in_folder(entries: list[ImportEntry], path: Path, root: Path) -> list[ImportEntry]:
    """Return a note's entries under the name of its folder, if that lies below the named one.

    "Budget.md" means one thing in "Acme" and another in "Bolt". The rules of a repository count
    from its top, whichever folder was named.
    """
    governed = governed_folder(path)
    folder = governed or path.parent
    top = repository_of(path)
    is_below = folder.resolve() != Path(top) if top else root in folder.parents
    if not (name := inputs.storable(label_of(folder.name))) or folder.name.startswith("."):
        return entries
    words, labelled = set(word_sequence(name)), []
    for entry in entries:
        if words <= set(word_sequence(" ".join(entry.headings))):
            labelled.append(entry)
            continue
        longer = entry.replace(headings=(name, *entry.headings))
        kept, other = (longer, entry) if is_below else (entry, longer)
        labelled.append(kept.replace(alias=other.text))
    return labelled


def repository_of(path: Path) -> str | None:
    """Return the top of the repository whose rules a file holds, or None.

    A host's own folder, such as `.codex`, may be a repository too, but its rules hold everywhere.
    """
    folder = governed_folder(path)
    return repository_root(str(folder)) if folder and not folder.name.startswith(".") else None


def _without_labelled_ids(text: str) -> str:
    """Return a text with session, thread, conversation, account and user UUIDs masked."""
    return _LABELLED.sub(lambda match: (match[1] or "") + _MARK, text)


def _line(entry: ImportEntry) -> int:
    return int(entry.place.rpartition(" ")[2])
