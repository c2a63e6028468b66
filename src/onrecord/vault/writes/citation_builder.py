"""Turns what a writer cites into citations, kept in the erasable part of the record."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from onrecord.files.real_paths import real_path
from onrecord.ledger.transaction import new_salt
from onrecord.ledger.verified_records import load, resolve
from onrecord.model.canonical import sha256
from onrecord.model.citations import ATTACHMENT, Citation, encode_citations
from onrecord.model.errors import InputError
from onrecord.model.notes import Note
from onrecord.model.sessions import Author
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.staleness.cited_lines import CitedFile
from onrecord.vault import rights
from onrecord.vault.context import Context
from onrecord.vault.staleness.cited_files import CitedFiles, is_within, outside_workspace
from onrecord.vault.workspace.git_refs import head_ref
from onrecord.vault.workspace.projects import repository_root

_RANGE = re.compile(r"(.+)(?::L?|#L)([0-9]{1,9})(?:[-–]L?([0-9]{1,9}))?", re.DOTALL)
_MOST_EDITS_CITED = 4


def with_citations(vault_folder: str, author: Author, notes: Sequence[Note]) -> list[Note]:
    """Return the notes, with a citation attached for each place that they cite.

    Every file is read before anything is stored, so one bad citation stores nothing.

    Raises:
        InputError: If a cited file or range of lines cannot be used.
    """
    files = CitedFiles(vault_folder, author)
    cited = []
    for number, note in enumerate(notes, 1):
        try:
            cited.append(_attach(note, [_cite(files, author, given) for given in note.cites]))
        except InputError as error:
            which = f"Note {number:,}: " * (len(notes) > 1)
            raise InputError(error.code, f"{which}{error}") from None
    return cited


def cite_edits(
    vault_folder: str, places: Sequence[tuple[str, str]], is_new: Callable[[str, str], bool]
) -> str:
    """Return encoded citations of what a turn wrote to its first few files. Skip the unreadable.

    Args:
        places: The root of each file, and its path from there.
        is_new: Given a path and a line, says whether the turn wrote it. If it says so of no line,
            as after `sed`, the citation is of the file as a whole.
    """
    files, citations = CitedFiles(vault_folder, Author(principal="", actor="")), []
    for root, path in places[:_MOST_EDITS_CITED]:
        with suppress(InputError):
            whole, lines = _citation(files, root, path, None), files.lines(root, path)
            new = [line for line in lines if is_new(path, line)]
            passage = CitedFile(lines, whole._salt).sampled(new or lines)
            citations.append(whole.replace(_passage=passage))
    return encode_citations(citations) if citations else ""


def inherit_citations(context: Context, author: Author, note: Note, revised: object) -> Note:
    """Return the note with the citations of the record that it revises, as they read now.

    An unknown id adds no citations here. The write gate refuses it later.
    """
    with context.store.reading(author.principal) as reader:
        target = resolve(reader, revised, within=rights.reach(reader, author).readable)
        records = load(reader, [target] if target else [])
    files = CitedFiles(context.folder, author)
    citations = [
        _citation(files, files.root_for(citation), citation.path, passage.lines)
        for record in records.values()
        for citation in record.cites
        if (passage := files.present(citation))
    ]
    return _attach(note, citations)


def _attach(note: Note, citations: Sequence[Citation]) -> Note:
    if not citations:
        return note
    attachments = {**note.content.attachments, ATTACHMENT: encode_citations(citations)}
    return note.replace(content=note.content.replace(attachments=attachments))


def _cite(files: CitedFiles, author: Author, given: str) -> Citation:
    """Return the citation for `PATH`, `PATH:FIRST-LAST` or `PATH#LFIRST-LLAST`."""
    if author.remote:
        raise InputError("no_workspace", "A team server cannot read your files. Leave out cites.")
    current = _current_folder()
    roots = author.roots or ([repository_root(current) or current] if current else [])
    # A host that has no project starts its servers at the top of the disk.
    roots = [root for root in roots if root != os.path.dirname(root)]
    if not roots:
        raise InputError("no_workspace", "There is no workspace here. Cite from within a project.")
    inside = current and any(is_within(root, current) for root in roots)
    folders = [current, *roots] if inside else roots
    written, lines = given, None
    if (ranged := _RANGE.fullmatch(given)) and not os.path.isfile(_locate(folders, given)):
        written, lines = ranged[1], (int(ranged[2]), int(ranged[3] or ranged[2]))
    root, path = _root_and_relative_path(roots, _locate(folders, written))
    if redact(path).kinds or not path.isprintable():
        raise InputError(
            "invalid_name", "The cited path holds a credential or a control code. Rename the file."
        )
    return _citation(files, root, path, lines)


def _locate(folders: Sequence[str], written: str) -> str:
    """Return the path in the first folder that has this file, or else in the first folder."""
    paths = [os.path.join(folder, written) for folder in folders]
    return next(filter(os.path.isfile, paths), paths[0])


def _root_and_relative_path(roots: Sequence[str], path: str) -> tuple[str, str]:
    """Return the root that contains a path, and the path relative to it.

    A link to a file keeps its name, so that pointing it elsewhere counts as a change.
    """
    folder, name = os.path.split(path)
    path = os.path.normpath(os.path.join(real_path(folder), name))
    for root in roots:
        if is_within(root, path):
            return root, os.path.relpath(path, root).replace(os.sep, "/")
    raise outside_workspace()


def _citation(files: CitedFiles, root: str, path: str, lines: tuple[int, int] | None) -> Citation:
    """Build a citation of these lines, or of the whole file, and remember its workspace."""
    text, salt = files.lines(root, path), new_salt()
    first, last = lines or (1, len(text))
    cited = text[first - 1 : last]
    if not 1 <= first <= last <= len(text) or not any(cited):
        raise InputError(
            "invalid_lines",
            f"Cite lines that have text, as PATH:FIRST-LAST. The file ends at line {len(text):,}.",
        )
    file, ref = CitedFile(text, salt), head_ref(root)
    return Citation(
        path=path,
        lines=lines,
        content_hash="sha256:" + sha256("\n".join([*cited, ""])),
        git_ref=None if ref and redact(ref).kinds else ref,
        _workspace=files.note_workspace(root),
        _project=next(iter(files.packs_of(root)), None),
        _salt=salt,
        _passage=file.passage(first - 1, len(cited)) if lines else file.whole(),
    )


def _current_folder() -> str:
    with suppress(OSError):
        return real_path(os.getcwd())
    return ""
