"""Picks the entries that one call has added to a host's memory, with the evidence on each."""

from array import array
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from onrecord.hooks.host_memory.file_snapshots import MemorySnapshot
from onrecord.hooks.host_memory.locations import MemoryLocation
from onrecord.hooks.site import HookSite
from onrecord.language.sentences import split_sentences
from onrecord.model import limits
from onrecord.model.actions import ToolUse
from onrecord.model.hooks import ToolCall
from onrecord.model.host_memory import MOST_ENTRIES, HostEntry, MemoryChange
from onrecord.policy.grounding.checksums import rare_pairs, stems, triples
from onrecord.store.source_log import MET_OUTSIDE
from onrecord.store.source_log import LogEntryKind as Logged
from onrecord.vault.workspace.file_flags import Taint

if TYPE_CHECKING:
    from onrecord.model.imports import ImportEntry

_EARLIER = b"memo"  # a prefix that tells this log entry from the call's other `SEEN` entry


def note_earlier_codes(site: HookSite, call: ToolCall, use: ToolUse) -> None:
    """Log which checksums of a call's text agents had written to files before this call."""
    earlier = array("I", sorted(site.written.among(_sentence_codes(use.authored))))
    site.log.add_bytes(Logged.SEEN, _EARLIER + call.identity() + earlier.tobytes())


def note_off_record(site: HookSite, text: str) -> None:
    """Store the checksums by which later copies and imports know text from off the record."""
    from onrecord.policy.host_memory_entries import off_record_codes

    site.written.add({code for line in off_record_codes(text) for code in line})


class CallEntries:
    """Works out what one tool call changed in a host's memory files."""

    def __init__(self, site: HookSite, call: ToolCall | None, use: ToolUse) -> None:
        """Take `call` as None when retrying the changes of several earlier calls."""
        self._site, self._call, self._use = site, call, use
        self._named = site.workspace.written_files(use.writes)

    def change(
        self, place: MemoryLocation, snapshot: MemorySnapshot, *, off_record: bool
    ) -> MemoryChange:
        """Return the call's change to a location.

        Entries written off the record are left out, and their checksums keep them out later too.
        """
        written = list(self._written(snapshot))
        if off_record:
            note_off_record(self._site, "\n".join(entry.body for _, entry in written))
        kept = [] if off_record else [(p, e) for p, e in written if self._may_be_kept(p, e)]
        return MemoryChange(
            place=place.path,
            personal=place.personal,
            added=tuple(self._with_evidence(path, entry) for path, entry in kept[:MOST_ENTRIES]),
            removed=snapshot.removed_keys,
            met_outside=self._site.is_exposed and self._site.log.has(*MET_OUTSIDE),
        )

    def _written(self, snapshot: MemorySnapshot) -> Iterator[tuple[str, "ImportEntry"]]:
        """Yield the entries that are new since the snapshot, or that the call has typed again."""
        from onrecord.policy.host_memory_entries import bare_lines, key_of

        earlier = snapshot.earlier_keys
        for path in dict.fromkeys([*self._named, *snapshot.changed]):
            # A file tool changes only its own file, and so another session changed any other.
            if path in self._named or self._use.command or not self._call:
                for entry in snapshot.changed.get(path) or snapshot.entries_of(path):
                    is_new = not snapshot.is_first and key_of(entry.text) not in earlier
                    if is_new or any(line in self._typed for line in bare_lines(entry.body)):
                        yield path, entry

    def _may_be_kept(self, path: str, entry: "ImportEntry") -> bool:
        """Return whether an entry is short enough, not excluded and not from off the record."""
        from onrecord.policy.host_memory_entries import is_off_record, off_record_codes

        lines = off_record_codes(entry.body)
        private = self._site.written.among(code for line in lines for code in line)
        return not (
            len(entry.text.encode(errors="replace")) > limits.TEXT_BYTES
            or is_off_record(lines, private)
            or any(map(self._site.excludes, (path, entry.text)))
        )

    def _with_evidence(self, path: str, entry: "ImportEntry") -> HostEntry:
        from onrecord.policy.host_memory_entries import key_of

        marks, evidence = self._site.workspace.marks, self._site.collector().on_note(entry.text)
        taint = marks.taint_of(path)
        return HostEntry(
            text=entry.text,
            key=key_of(entry.text),
            file=path,
            thread=entry.thread,
            kind=entry.kind,
            witnessed=path in self._named and not taint and not marks.is_disowned(path),
            fetched=taint is Taint.FETCHED,
            evidence=evidence.replace(written=evidence.written - self._own_codes).encode(),
        )

    @cached_property
    def _typed(self) -> set[str]:
        from onrecord.policy.host_memory_entries import bare_lines

        return set(bare_lines(self._use.authored))

    @cached_property
    def _own_codes(self) -> set[int]:
        """The checksums of written text that only this call can have stored.

        They are left out of the evidence, because the hook before the call judged its text without
        the
        ledger, and so more strictly than the write gate does.
        """
        log, call = self._site.log, self._call
        earlier = log.following(Logged.SEEN, _EARLIER + call.identity()) if call else None
        if earlier is None:
            return set()
        return _sentence_codes(self._use.authored) - set(array("I", earlier))


def _sentence_codes(text: str) -> set[int]:
    """Return the checksums of the word triples and rare word pairs in a text's sentences."""
    sentences = map(stems, split_sentences(text[: limits.TEXT_BYTES]))
    return {code for words in sentences for code in (*triples(words), *rare_pairs(words))}
