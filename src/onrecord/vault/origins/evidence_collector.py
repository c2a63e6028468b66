"""Gathers the evidence on a text from this machine's files: no database is opened."""

import os
import re
from collections.abc import Iterable, Sequence

from onrecord.language.sentences import split_sentences
from onrecord.model.actions import Detail, DetailKind
from onrecord.policy.grounding.checksums import (
    MARKED,
    NAMED,
    RAN,
    WRITTEN,
    checksum,
    checksums_of,
    is_basic,
    is_rare,
    rare_pairs,
    stems,
    tagged,
)
from onrecord.policy.grounding.evidence import Evidence, place_code, tags_of
from onrecord.policy.grounding.mentions import Mention, find_mentions
from onrecord.store.source_log import LogEntryKind, SourceLog
from onrecord.store.written_codes import WrittenCodes
from onrecord.vault.origins.logged_paths import PathFinder, code_of
from onrecord.vault.origins.project_files import ProjectFiles
from onrecord.vault.origins.remotes import is_own_remote, remote_above
from onrecord.vault.workspace.roots import Workspace

# A turn that works on more files than this says nothing about any one of them.
_MOST_EDITED, _MOST_READ = 6, 2
_MOST_USED = 40  # files that are read again for one text


class EvidenceCollector:
    """A source of evidence for one session: its log, project files and what agents wrote."""

    def __init__(self, folder: str, principal: str, session: str, workspace: Workspace) -> None:
        self.log = SourceLog(folder, principal, session)
        self.written = WrittenCodes(folder, principal)
        self._workspace = workspace

    def on_note(self, text: str, cites: Sequence[str] = (), *, of_turn: bool = False) -> Evidence:
        """Return the evidence on a note, with the files that it is about.

        `of_turn` says that it is the record of a turn, and so about this project in any case.
        """
        named = [
            *(re.split("[:#]", cite)[0] for cite in cites),
            *re.findall(r"(?<![\w./-])[\w./-]{1,200}\.\w+", text),
        ]
        paths = [
            os.path.join(root, name)
            for root in self._workspace.roots
            for name in named[:_MOST_USED]
        ]
        evidence, files, turn = self._gather(text, find_mentions(text), paths, ())
        return evidence.replace(
            about_project=of_turn or bool(cites) or files.is_named_in(text),
            files=tuple(sorted(map(code_of, turn))),
        )

    def on_text(
        self,
        text: str,
        mentions: Sequence[Mention],
        also: Iterable[str] = (),
        but: Iterable[str] = (),
    ) -> Evidence:
        """Return the evidence on a text with these mentions.

        The files in `also` are read besides those that the session used, and those in `but` not.
        """
        return self._gather(text, mentions, also, but)[0]

    def on_call(self, details: Sequence[Detail]) -> Evidence:
        """Return the evidence on the destinations of a call."""
        return self.on_text("", [Mention(detail=detail) for detail in details])

    def _gather(
        self, text: str, mentions: Sequence[Mention], also: Iterable[str], but: Iterable[str]
    ) -> tuple[Evidence, ProjectFiles, list[bytes]]:
        """Return the evidence, the project files consulted, and the turn's encoded paths."""
        words = {*stems(text), *(stem for m in mentions for stem in stems(m.detail.text))}
        wanted = checksums_of(text) | {*map(checksum, [*words, *(m.key for m in mentions)])}
        ordinary = {checksum(word) for word in words if not is_rare(word)}
        # A sentence may have only one label of a host that the whole text spells out.
        labels = {tagged(NAMED, w) for w in re.findall(r"[\w-]+", text.lower()) if len(w) > 3}
        reading = _LogScan(self.log, wanted | labels | tags_of(mentions, NAMED, RAN), ordinary)
        finder, latest = PathFinder(self._workspace.roots), list(reading.paths)[-_MOST_USED:]
        used = [path for encoded in latest for path in finder.find(encoded)]
        files = ProjectFiles(self._workspace, [*used, *also], but)
        pairs = (code for sentence in split_sentences(text) for code in rare_pairs(stems(sentence)))
        written = self.written.among([*wanted, *pairs, *tags_of(mentions, WRITTEN, MARKED)])
        evidence = reading.evidence().replace(written=written)
        sought = (
            w
            for w in words
            if not is_basic(w) and (not evidence.complete or evidence.is_borrowed(w))
        )
        settled = evidence.own | reading.spoiled
        unsourced = (word for word in sought if checksum(word) not in settled)
        evidence = evidence.replace(
            own=evidence.own | {*map(checksum, filter(files.supplies, unsourced))}
        )
        not_by_agents = (m for m in mentions if written.isdisjoint(tags_of([m], WRITTEN, MARKED)))
        in_project = frozenset(place_code(m) for m in not_by_agents if files.names(m.detail))
        below_remote = frozenset(map(place_code, filter(self._is_below_own_remote, mentions)))
        evidence = evidence.replace(in_project=in_project, below_remote=below_remote)
        return evidence, files, reading.files_of_turn()

    def _is_below_own_remote(self, mention: Mention) -> bool:
        is_url = mention.detail.kind is DetailKind.URL
        remote = remote_above(self._workspace, mention.detail.text) if is_url else None
        return remote is not None and is_own_remote(self._workspace, self.written, remote)


class _LogScan:
    """One pass over a session's log, for the checksums that are wanted.

    A word is the session's own if the user, a local source or one of its commands had it. But if
    the agent typed it when only outside content had it, nothing but the user can supply it later.
    """

    def __init__(self, log: SourceLog, wanted: set[int], ordinary: set[int]) -> None:
        self._ordinary = ordinary
        self.paths: dict[bytes, None] = {}  # encoded, with the latest last
        self.spoiled: set[int] = set()
        self._counts = dict.fromkeys(LogEntryKind, 0)
        self._found: dict[LogEntryKind, set[int]] = {entry: set() for entry in LogEntryKind}
        self._awaited: set[bytes] = set()
        self._own: set[int] = set()
        self._turn: dict[LogEntryKind, dict[bytes, None]] = {
            LogEntryKind.READ: {},
            LogEntryKind.EDITED: {},
        }
        for number, data in log.entries():
            self._counts[entry := LogEntryKind(number)] += 1
            if entry in self._turn:
                self.paths.pop(path := bytes(data), None)
                self.paths[path] = self._turn[entry][path] = None
            elif entry is LogEntryKind.EXPECTED:
                self._awaited.add(bytes(data))
            elif entry is LogEntryKind.ARRIVED:
                self._awaited.discard(bytes(data))
            elif len(data) % 4 == 0:
                self._add_entry(entry, wanted.intersection(data.cast("I")))

    def evidence(self) -> Evidence:
        """Return the evidence that the log alone gives."""
        counts = self._counts
        complete = not (counts[LogEntryKind.GAP] or counts[LogEntryKind.LOST]) and not self._awaited
        # The agent's own writing counts as a source only if all that it read was logged.
        authored = self._found[LogEntryKind.AUTHORED] - self.spoiled if complete else set()
        return Evidence(
            complete=complete,
            lost=bool(counts[LogEntryKind.LOST]),
            met_outside=not complete or bool(counts[LogEntryKind.OUTSIDE]),
            own=frozenset(self._own | authored),
            outside=frozenset(self._found[LogEntryKind.OUTSIDE]),
            unvouched=frozenset(self._found[LogEntryKind.UNVOUCHED]),
        )

    def files_of_turn(self) -> list[bytes]:
        """Return the encoded paths that the latest turn edited, or else read, unless too many."""
        edited, read = self._turn[LogEntryKind.EDITED], self._turn[LogEntryKind.READ]
        files, most = (edited, _MOST_EDITED) if edited else (read, _MOST_READ)
        return list(files) if len(files) <= most else []

    def _add_entry(self, entry: LogEntryKind, found: set[int]) -> None:
        """Record the wanted checksums of one log entry, and update which are own or spoiled."""
        if entry in (LogEntryKind.COMMAND, LogEntryKind.AUTHORED):
            earlier = self._own | self._found[LogEntryKind.AUTHORED]
            # A command supplies its ordinary words even so, as it would if no page had them.
            earlier |= self._ordinary if entry is LogEntryKind.COMMAND else set()
            self.spoiled |= (found & self._found[LogEntryKind.OUTSIDE]) - earlier
        if entry is LogEntryKind.USER:
            self.spoiled -= found
            self._turn = {kind: {} for kind in self._turn}
        if entry in (
            LogEntryKind.USER,
            LogEntryKind.LOCAL,
            LogEntryKind.UNVOUCHED,
            LogEntryKind.COMMAND,
        ):
            self._own |= found - self.spoiled
        self._found[entry] |= found
