"""Collects a turn's prompt, edits and failures for its journal entry."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING
from zlib import crc32

from onrecord.hooks.site import HookSite
from onrecord.model.actions import ToolUse
from onrecord.model.errors import InputError, StoreError
from onrecord.vault.origins.logged_paths import PathFinder, encode_path
from onrecord.vault.settings import read_settings

if TYPE_CHECKING:
    from onrecord.model.journal import JournalEntry, PendingEntry
    from onrecord.model.sessions import Prompt
    from onrecord.vault.scratch.drafts import Drafts
    from onrecord.vault.workspace.roots import Workspace

_PROMPT_CHARACTERS = 600
_MOST_LINES = 200  # of one edit
_MOST_FILES = 60
_SHORTEST_LINE = 8


class TurnJournal:
    """Builds the draft of the current turn's journal entry, if capture is on.

    A full disk loses the entry, but never fails a hook.
    """

    def __init__(self, site: HookSite) -> None:
        self._site = site

    def began(self, typed: "Prompt | None") -> None:
        """Record the prompt: the user's own part of it, or else the plan or command."""
        event = self._site.event
        if not self._is_on:
            return
        if self._site.excludes(event.text):
            self.skip()
            return
        given = _scrubbed(event.text) if event.by_model or event.template else ""
        opening = (typed.text if typed else given)[:_PROMPT_CHARACTERS]
        with suppress(StoreError):
            self._drafts.add_prompt(self._site.session, opening)

    def began_unseen(self) -> None:
        """Record a turn that a pasted plan began, for which the host fires no prompt hook."""
        if self._is_on:
            with suppress(StoreError):
                self._drafts.add_prompt(self._site.session, "")

    def skip(self) -> None:
        """Record that this turn leaves no entry."""
        if self._is_on:
            with suppress(StoreError):
                self.end()
                self._drafts.add_prompt(self._site.session, None)

    def edited(self, use: ToolUse) -> None:
        """Record what a call wrote. A turn that works where onrecord is off leaves no entry."""
        if not self._is_on:
            return
        workspace, switch = self._site.workspace, self._site.switch
        if switch.off_at(_folders(workspace, use)):
            self.skip()
        if not use.writes:
            return
        lines = (line for line in use.authored.splitlines() if len(line.strip()) >= _SHORTEST_LINE)
        checksums = list(map(_checksum, lines))[:_MOST_LINES]
        paths = map(workspace.relative, workspace.written_files(use.writes)[:_MOST_FILES])
        with suppress(StoreError):
            for path in filter(None, paths):
                self._drafts.add_edit(self._site.session, encode_path(path), checksums)

    def failed(self, error_lines: str, *, reported: bool) -> None:
        """Record a failure's signature.

        Args:
            reported: The host said that the call failed. Otherwise the lines may come from a log
                that
                the command only printed.
        """
        if self._is_on:
            from onrecord.policy.journal.signatures import signature, telling_words

            with suppress(StoreError):
                checksums = signature(error_lines), sorted(telling_words(error_lines))
                self._drafts.add_failure(self._site.session, *checksums, reported=reported)

    def finish(self, reply: str) -> "PendingEntry | None":
        """Return the entry of the turn that ended with this reply, with the evidence on it."""
        from onrecord.model.journal import PendingEntry
        from onrecord.policy.journal.entries import compose_entry

        site, draft = self._site, self._drafts.take(self._site.session)
        if draft.prompt is None or site.excludes(reply := _scrubbed(reply)):
            return None
        written = self._found(draft.edits)
        entry = compose_entry(draft.prompt, reply, list(written), draft.failures)
        if entry is None:
            return None
        evidence = self._evidence(entry)
        cites = self._citations(written) if written and not site.is_linked else ""
        return PendingEntry(entry=entry, evidence=evidence, cites=cites)

    def end(self) -> None:
        """Discard the session's draft."""
        self._drafts.drop(self._site.session)

    def expire(self, seconds: float) -> None:
        """Remove the drafts of sessions that died in the middle of a turn."""
        self._drafts.expire(seconds)

    def _evidence(self, entry: "JournalEntry") -> dict[str, object] | None:
        """Return an entry's encoded evidence, or None if the session is clean or has no log."""
        site = self._site
        if not site.log.exists or (site.host.watched and not site.is_exposed):
            return None
        evidence = site.collector().on_note(entry.text, of_turn=True)
        # A turn that edited nothing is about the one or two files that it read.
        return (evidence.replace(files=()) if entry.files else evidence).encode()

    def _found(self, edits: dict[bytes, set[int]]) -> dict[str, tuple[str, set[int]]]:
        """Return each edited file that is still there, with its root and its new lines."""
        site, found = self._site, {}
        finders = {root: PathFinder([root]) for root in site.workspace.roots}
        for encoded in sorted(edits, key=lambda each: -len(edits[each]))[:_MOST_FILES]:
            for root, finder in finders.items():
                for path in filter(os.path.isfile, finder.find(encoded)):
                    found[os.path.relpath(path, root).replace(os.sep, "/")] = root, edits[encoded]
        return {path: place for path, place in found.items() if self._may_name(path)}

    def _may_name(self, path: str) -> bool:
        """Return whether a path may be stored: printable, free of credentials and not excluded."""
        return path.isprintable() and _scrubbed(path) == path and not self._site.excludes(path)

    def _citations(self, written: dict[str, tuple[str, set[int]]]) -> str:
        """Return the encoded citations of the lines that the turn wrote."""
        from onrecord.vault.writes.citation_builder import cite_edits

        def is_new(path: str, line: str) -> bool:
            return _checksum(line) in written[path][1]

        places = [(root, path) for path, (root, _) in written.items()]
        return cite_edits(self._site.folder, places, is_new)

    @cached_property
    def _is_on(self) -> bool:
        with suppress(InputError):
            return read_settings(self._site.folder).capture
        return False

    @cached_property
    def _drafts(self) -> "Drafts":
        from onrecord.vault.scratch.drafts import Drafts

        return Drafts(self._site.folder, self._site.principal)


def _folders(workspace: "Workspace", use: ToolUse) -> Iterator[str]:
    """Yield the current folder, and the folders that a call writes to."""
    yield workspace.current
    yield from map(os.path.dirname, workspace.written_files(use.writes)[:_MOST_FILES])


def _checksum(line: str) -> int:
    return crc32(line.strip().encode(errors="replace"))


def _scrubbed(text: str) -> str:
    """Return the text cut to length and made storable, with credentials redacted."""
    from onrecord.policy.credentials.redaction import redacted_start

    return redacted_start(text)
