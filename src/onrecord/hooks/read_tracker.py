"""Records what a session reads, by its source: the user, the project, or outside."""

import os
from collections.abc import Sequence

from onrecord.hooks.backend import HookBackend
from onrecord.hooks.file_sources import FileKind, FileSource, quoted_in, sources_of
from onrecord.hooks.site import HookSite
from onrecord.model.actions import ToolUse
from onrecord.model.hooks import ToolCall
from onrecord.policy.grounding.checksums import RAN, checksums_of, compound_name, tagged
from onrecord.store.source_log import LogEntryKind
from onrecord.vault.origins.logged_paths import encode_path
from onrecord.vault.workspace.file_flags import Taint

_MOST_OUTSIDE = 200_000  # characters of one result. Any more count as unseen
_MOST_LOCAL = 20_000  # from each end of a local command's output
_MOST_LOCAL_TRIPLES = 1_000
_MOST_FILES = 20


class ReadTracker:
    """Updates a session's exposure and its source log according to what it reads."""

    def __init__(self, site: HookSite, backend: HookBackend) -> None:
        self._site, self._backend, self._log = site, backend, site.log

    def lose_track(self) -> None:
        """Record that outside content may have arrived that no hook has seen."""
        self._site.expose()
        self._log.add(LogEntryKind.GAP)

    def meet(self, taint: Taint) -> None:
        """Record the reading of a file with this taint, whose text is not at hand."""
        if taint is Taint.FETCHED:
            self.lose_track()
        elif taint:
            self._site.expose()
            if taint is Taint.UNGROUNDED:
                self._log.add(LogEntryKind.OUTSIDE)

    def attached(self, paths: Sequence[str]) -> None:
        """Record the files that the host reads by itself, because a prompt mentions them."""
        sources = sources_of(self._site.workspace, paths, paths)
        if any(source.kind is not FileKind.PROJECT for source in sources):
            self.lose_track()
        self._note_files(sources)

    def before(self, use: ToolUse) -> bool:
        """Expose the session if the call requires it. Return whether it brings outside content.

        This is called again after the call, so that either hook is enough.
        """
        sources = sources_of(self._site.workspace, use.reads, use.dumps)
        outside = self._outside(use, sources)
        if outside or use.installs or any(source.taint for source in sources):
            self._site.expose()
        return outside is not None

    def expect(self, call: ToolCall) -> None:
        """Record that a call which brings outside content is about to run."""
        self._log.add_bytes(LogEntryKind.EXPECTED, call.identity())

    def after(self, call: ToolCall, use: ToolUse, output: str) -> None:
        """Add a finished call's command, files and output to the source log, each by its source."""
        sources = sources_of(self._site.workspace, use.reads, use.dumps)
        sources += quoted_in(self._site.workspace, output) if use.searches else []
        self._note_files(sources)
        authored = self._note_command(call, use)
        if isinstance(outside := self._outside(use, sources), FileSource):
            self.saw(output, "document", outside.path)
        elif outside:
            if _in_background(call):
                self.lose_track()
            self.saw(output, "web" if "://" in (use.origin or "") else "tool", use.origin)
        elif any(source.kind is not FileKind.PROJECT for source in sources):
            self.unvouched(output)
        elif use.delegates:
            self.relayed(output)
        else:
            self._local_output(use, output, authored)
        if outside:
            self._log.add_bytes(LogEntryKind.ARRIVED, call.identity())

    def saw(self, text: str, source: str, origin: str | None) -> None:
        """Record outside content."""
        from onrecord.policy.grounding.evidence import third_party_checksums
        from onrecord.vault.watch.session_watch import read_seen_content

        self._site.expose()
        if len(text) > _MOST_OUTSIDE:
            self._log.add(LogEntryKind.GAP)
        self._log.add(LogEntryKind.OUTSIDE, third_party_checksums(text[:_MOST_OUTSIDE]))
        if text.strip():
            self._backend.see(read_seen_content(text, source, origin, self._site.excludes))

    def shown(self, text: str) -> None:
        """Log a memory tool's output as outside content, since it shows unvouched records."""
        from onrecord.policy.grounding.evidence import third_party_checksums

        self._log.add(LogEntryKind.OUTSIDE, third_party_checksums(text[:_MOST_OUTSIDE]))

    def unvouched(self, text: str) -> None:
        """Log text that can ground a note's wording, but makes no destination known."""
        from onrecord.policy.grounding.evidence import third_party_checksums

        self._log.add(LogEntryKind.UNVOUCHED, third_party_checksums(text[:_MOST_OUTSIDE]))

    def relayed(self, text: str) -> None:
        """Record a subagent's words. What it read is recorded by its own calls' hooks."""
        self._log.add(LogEntryKind.AUTHORED, checksums_of(_ends(text), 0))

    def _outside(self, use: ToolUse, sources: Sequence[FileSource]) -> FileSource | ToolUse | None:
        """Return what brings outside content: the call itself, one of its files, or None."""
        if use.outside or not all(map(self._is_own_remote, use.remotes)):
            return use
        for source in sources:
            relays_outside = source.kind is FileKind.RELAYED and self._relays_outside(source.path)
            if source.kind is FileKind.OUTSIDE or relays_outside:
                return source
        return None

    def _relays_outside(self, path: str) -> bool:
        """Return whether a file that holds an earlier call's output may have outside content.

        An overlong result may come from any call. A background command's output counts only if the
        hooks
        may have missed something.
        """
        may_be_stale = () if path.endswith(".output") else (LogEntryKind.OUTSIDE,)
        return self._log.has(LogEntryKind.GAP, LogEntryKind.LOST, *may_be_stale)

    def _is_own_remote(self, remote: str) -> bool:
        """Return whether a git remote is the project's own. One that an agent added is not."""
        from onrecord.vault.origins.remotes import is_own_remote

        return is_own_remote(self._site.workspace, self._site.written, remote)

    def _note_files(self, sources: Sequence[FileSource]) -> None:
        """Apply the worst taint of the files read, and log the paths of the project's files."""
        taints = (source.taint for source in sources if source.kind is not FileKind.OUTSIDE)
        self.meet(max(taints, default=Taint.NONE))
        own = [s.path for s in sources if s.kind is FileKind.PROJECT and os.path.isfile(s.path)]
        for path in filter(None, map(self._site.workspace.relative, own[:_MOST_FILES])):
            self._log.add_bytes(LogEntryKind.READ, encode_path(path))

    def _note_command(self, call: ToolCall, use: ToolUse) -> set[int]:
        """Log the words of a command line. Return the checksums of the text that it only echoes."""
        if not use.command:
            return set()
        authored = checksums_of(_ends(use.authored)) if use.authored else set()
        ran = () if call.failed else (tagged(RAN, compound_name(d.text)) for d in use.details)
        typed = {*(checksums_of(_ends(use.command)) - authored), *ran}
        # What an agent searches for is its own text.
        self._log.add(LogEntryKind.AUTHORED if use.searches else LogEntryKind.COMMAND, typed)
        return authored

    def _local_output(self, use: ToolUse, output: str, authored: set[int]) -> None:
        """Log a local call's output. Text from a remote or a package counts as outside content."""
        if not (use.command or use.reads or use.searches):
            return  # the host's own tools give back what the agent put in
        if use.remotes or use.installs:
            from onrecord.policy.actions.status_lines import split_status

            output, third_party = split_status(output, use)
            if third_party.strip():
                self.saw(third_party, "tool", None)
        self._log.add(
            LogEntryKind.LOCAL, checksums_of(_ends(output), _MOST_LOCAL_TRIPLES) - authored
        )


def _ends(text: str) -> str:
    """Return the text, or only its two ends if it is long."""
    return text if len(text) <= 2 * _MOST_LOCAL else f"{text[:_MOST_LOCAL]}\n{text[-_MOST_LOCAL:]}"


def _in_background(call: ToolCall) -> bool:
    given = call.arguments if isinstance(call.arguments, dict) else {}
    return bool(given.get("run_in_background") or given.get("is_background"))
