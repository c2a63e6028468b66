"""Reads the files that records cite, and judges whether the cited text is still there."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from onrecord.files import text_files
from onrecord.files.reads import read_bounded
from onrecord.files.real_paths import real_path
from onrecord.model import limits
from onrecord.model.citations import Citation, Passage, encode_passage
from onrecord.model.digests import digest_of
from onrecord.model.errors import InputError
from onrecord.model.records import OWNER
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.vocabulary import Basis
from onrecord.policy.staleness.cited_lines import CitedFile
from onrecord.store.flags import FlagFiles
from onrecord.vault.workspace.project_register import ProjectRegister
from onrecord.vault.workspace.projects import shared_git_folder

_TOO_LARGE = f"The cited file is over {limits.CITED_FILE_BYTES >> 20} MB. Cite a smaller one."
_DIGEST = re.compile(r"[0-9a-f]{1,64}")


class CitedFiles:
    """The cited files as one reader finds them. Each file is read once."""

    def __init__(self, vault_folder: str, author: Author) -> None:
        self._vault = real_path(vault_folder)
        self._author = author
        self._places = FlagFiles(vault_folder, "workspaces")
        self.packs_of = cache(ProjectRegister(vault_folder).packs)
        self._read: dict[tuple[str, str], list[str]] = {}

    def lines(self, root: str, path: str) -> list[str]:
        """Return the lines of the file at `path` below `root`.

        Raises:
            InputError: If the file is outside the workspace, missing, unreadable or too large.
        """
        if (root, path) not in self._read:
            self._read[root, path] = _read_lines(self._confined(root, path))
        return self._read[root, path]

    def why_stale(self, record: Record) -> str | None:
        """Return why a record's citations no longer hold, or None if they all do."""
        for citation in record.cites:
            if not citation._passage:
                continue
            cited = self._open(citation)
            if cited is None or not cited.has(citation._passage):
                what = "has changed" if cited else "is gone or cannot be read"
                where = f", {citation.place}," if self._may_name_files(record) else ""
                return f"the text that it cites{where} {what}"
        return None

    def as_confirmed(self, record: Record) -> tuple[str, ...]:
        """Return each cited passage as it is now, encoded, or () if the citations still hold."""
        if not self.why_stale(record):
            return ()
        return tuple(encode_passage(self.present(citation)) for citation in record.cites)

    def present(self, citation: Citation) -> Passage | None:
        """Return the cited passage, or what has taken its place, or None if it is gone."""
        passage = citation._passage
        if not passage or not (cited := self._open(citation)) or cited.blank:
            return None
        if not passage.length:
            return cited.whole()
        span = cited.span(passage)
        return cited.passage(*span) if span else None

    def root_for(self, citation: Citation) -> str:
        """Return the folder in which to look for a cited file, or "" if there is none.

        A reader in another clone or worktree of the project is judged by the files there.
        """
        return next(self._roots_for(citation), "")

    def note_workspace(self, root: str) -> str:
        """Remember a workspace's path under its digest, and return the digest.

        Its path, and that of the main work tree, stay on this device.
        """
        places = {digest_of(root): root}
        if packs := self.packs_of(root):
            main, name = os.path.split(shared_git_folder(root))
            places[digest_of(packs[0])] = main if name == ".git" else root
        for digest, path in places.items():
            if self._places.get(digest) != path:
                self._places.put(digest, path)
        return digest_of(root)

    def _roots_for(self, citation: Citation) -> Iterator[str]:
        """Yield the folders that a citation may refer to, best first."""
        if self._author.remote:
            return
        own = self._author.roots
        yield from (root for root in own if digest_of(root) == citation._workspace)
        yield from (root for root in own if citation._project in self.packs_of(root))
        digests = (citation._workspace, digest_of(str(citation._project)))
        noted = (self._places.get(digest) for digest in digests if _DIGEST.fullmatch(digest))
        yield from (root for root in noted if root and os.path.isdir(root))
        # A folder that has moved is known only by the cited text, at the same path within it.
        for root in own:
            cited = self._open_in(root, citation)
            if cited and citation._passage and cited.has(citation._passage):
                yield root

    def _open(self, citation: Citation) -> CitedFile | None:
        return self._open_in(self.root_for(citation), citation)

    def _open_in(self, root: str, citation: Citation) -> CitedFile | None:
        with suppress(InputError):
            return CitedFile(self.lines(root, citation.path), citation._salt)
        return None

    def _may_name_files(self, record: Record) -> bool:
        """Return whether the reason for staleness may include the cited path.

        An exposed session can choose the file name on a record that is later vouched for.
        """
        vouched_writer = record.basis in (Basis.OWNER, Basis.CLEAN_SESSION)
        return vouched_writer or not record.trust.vouched or self._author.actor == OWNER

    def _confined(self, root: str, path: str) -> str:
        """Return a file's real path, and raise if it is outside `root`, in the vault or in `.git`.

        This is checked at every read, since a file can be swapped for a link after it is cited.
        """
        real = "" if "\0" in root + path else real_path(os.path.join(root, path))
        if not os.path.isabs(root) or not is_within(root, real) or is_within(self._vault, real):
            raise outside_workspace()
        if ".git" in os.path.relpath(real, root).lower().split(os.sep):
            raise outside_workspace()
        return real


def is_within(folder: str, path: str) -> bool:
    """Return whether `path` is the folder, or lies below it."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def outside_workspace() -> InputError:
    """Return the error for citing a file that is not the workspace's own."""
    return InputError(
        "outside_workspace", "Only the workspace's own files can be cited. Name one of those."
    )


def _read_lines(path: str) -> list[str]:
    """Return a file's lines, normalised for encoding, line ends and trailing white space.

    Editors change those without being asked.
    """
    if not os.path.isfile(path):
        raise InputError("not_found", "The cited file does not exist. Check its path.")
    try:
        with open(path, "rb") as file:
            data = read_bounded(file, limits.CITED_FILE_BYTES, _TOO_LARGE)
    except OSError as error:
        message = f"The cited file cannot be read ({error.strerror}). Check its permissions."
        raise InputError("unreadable", message) from None
    try:
        text = text_files.decode(data, "the cited file")
    except InputError:
        # It is only ever hashed, so a PDF or a legacy encoding can go byte by byte.
        text = data.decode("latin-1").replace("\r\n", "\n")
    return [line.rstrip() for line in text.rstrip().split("\n")]
