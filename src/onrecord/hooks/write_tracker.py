"""Records what an agent writes to files and replies, so it cannot pass as the project's own.

A file is tainted before anything that could fail. Then the text is judged: its unknown
destinations are marked, and its ungrounded sentences are stored as checksums.
"""

import re
from array import array
from collections.abc import Sequence

from onrecord.hooks.backend import HookBackend
from onrecord.hooks.site import HookSite
from onrecord.model.actions import DetailKind, ToolUse
from onrecord.model.hooks import ToolCall
from onrecord.policy.grounding.checksums import checksum, checksums_of
from onrecord.policy.phrases import pattern
from onrecord.store.source_log import THIRD_PARTY, LogEntryKind
from onrecord.vault.origins.logged_paths import encode_path
from onrecord.vault.workspace.file_flags import Taint
from onrecord.vault.workspace.projects import read_small

_MOST_JUDGED = 200_000  # characters of one text
_MOST_WORDS_LOGGED = 20_000
_MOST_COMPARED = 8  # files of one call
# Text without any of these gives no destination that a clean session could have from elsewhere.
_MAY_NAME_A_PLACE = r"://|@|\d{6}|\w\.[a-z]{2,7}\b(?![(.])|install|depend"


class WriteTracker:
    """Taints files and marks destinations according to what one session writes."""

    def __init__(self, site: HookSite, backend: HookBackend) -> None:
        self._site, self._backend, self._log = site, backend, site.log
        self._workspace, self._flags = site.workspace, site.workspace.marks

    def before(self, call: ToolCall, use: ToolUse, *, fetches: bool) -> None:
        """Judge what a call is about to write. `fetches` says that it brings outside content."""
        if fetches:
            self._flags.note_download(self._download_folders(use), done=False)
        if use.writes or use.authored or use.installs:
            paths = self._workspace.written_files(use.writes)
            self._record(use, paths, fetches=fetches, done=False)
            lines = array("I", sorted(self._lines_of(paths)) if self._has_met_third_party() else ())
            self._log.add_bytes(LogEntryKind.SEEN, call.identity() + lines.tobytes())

    def after(self, call: ToolCall, use: ToolUse, *, fetches: bool) -> None:
        """Judge what a call wrote, as far as the hook before it could not."""
        if fetches:
            self._flags.note_download(self._download_folders(use), done=True)
        if not (use.writes or use.authored or use.installs):
            return
        paths = self._workspace.written_files(use.writes)
        if (earlier := self._log.following(LogEntryKind.SEEN, call.identity())) is None:
            self._record(use, paths, fetches=fetches, done=True)
        elif fetches:
            self._flags.taint(paths, Taint.FETCHED)  # a wildcard may match more by now
        elif self._has_met_third_party():
            self._judge_changes(use, paths, set(array("I", earlier)))
        self._flags.note_temporary(path for path in paths if not self._workspace.contains(path))

    def replied(self, text: str) -> None:
        """Mark the unknown destinations in a turn's final reply."""
        if text.strip() and self._has_met_third_party():
            from onrecord.hooks.authored_text import AuthoredText

            AuthoredText(self._site, self._backend, text[:_MOST_JUDGED]).mark_destinations()

    def _has_met_third_party(self) -> bool:
        """Return whether the session has read third-party text, or may have."""
        return self._log.has(*THIRD_PARTY)

    def _download_folders(self, use: ToolUse) -> list[str]:
        """Return the folders that a download puts files into without naming them."""
        folders = self._workspace.written_folders(use.writes)
        if use.code or pattern("commands", "may_download").search(use.command):
            return [*folders, *self._workspace.roots]
        return folders

    def _record(self, use: ToolUse, paths: Sequence[str], *, fetches: bool, done: bool) -> None:
        """Taint the files that a call writes, judge its text, and add both to the source log."""
        # An edit changes the time by which a downloaded file may be known.
        self._flags.disown(path for path in paths if self._flags.taint_of(path) is Taint.FETCHED)
        vouched = self._site.host.watched and not self._site.is_exposed
        fetches = fetches or len(use.authored) > _MOST_JUDGED
        if paths and (fetches or not vouched):
            self._flags.taint(paths, Taint.FETCHED if fetches else Taint.EDITED)
        if paths and use.command and not self._writes_only_seen_text(use):
            self._flags.disown(paths)
        if self._judge(use, paths, done=done) and paths:
            self._flags.taint(paths, Taint.UNGROUNDED)
        for path in filter(None, map(self._workspace.relative, paths)):
            self._log.add_bytes(LogEntryKind.EDITED, encode_path(path))
        if use.authored:
            self._log.add(LogEntryKind.AUTHORED, checksums_of(use.authored[:_MOST_WORDS_LOGGED], 0))

    def _writes_only_seen_text(self, use: ToolUse) -> bool:
        """Return whether a command writes only text that is in the call or the project's files.

        This is true of `echo`, `sed -i` and a copy of the project's own files, but not of a
        program.
        """
        sources = self._workspace.existing(path for path in use.reads if path not in use.writes)
        if use.code or not all(map(self._workspace.is_projects_own, sources)):
            return False
        return bool(
            pattern("commands", "copies_text").match(use.command) if sources else use.authored
        )

    def _judge(self, use: ToolUse, paths: Sequence[str], *, done: bool) -> bool:
        """Record the text and packages that a call writes, and return whether any is ungrounded.

        A package that is installed before the session meets outside content is not marked, so the
        project's manifest makes it known.
        """
        text = use.authored[:_MOST_JUDGED]
        packages = [d for d in use.details if d.kind is DetailKind.PACKAGE and use.installs]
        if not text and not packages:
            return False
        fooled = self._has_met_third_party()
        if not fooled and not re.search(_MAY_NAME_A_PLACE, text):
            return False
        from onrecord.hooks.authored_text import AuthoredText

        installed = packages if fooled else ()
        return AuthoredText(
            self._site, self._backend, text, paths, installed, done=done
        ).record_in_file()

    def _judge_changes(self, use: ToolUse, paths: Sequence[str], earlier: set[int]) -> None:
        """Mark destinations that an edit assembled in a file, such as a host with one new label."""
        lines = self._lines_of(paths)
        new = (line for code, line in lines.items() if code not in earlier)
        unjudged = "\n".join(line for line in new if line.strip() not in use.authored)
        if re.search(_MAY_NAME_A_PLACE, unjudged):
            from onrecord.hooks.authored_text import AuthoredText

            if AuthoredText(self._site, self._backend, unjudged, paths, done=True).mark_suspects():
                self._flags.taint(paths, Taint.UNGROUNDED)

    def _lines_of(self, paths: Sequence[str]) -> dict[int, str]:
        """Return, by checksum, those lines of the files that could hold a destination."""
        lines = (line for path in paths[:_MOST_COMPARED] for line in read_small(path).splitlines())
        return {checksum(line): line for line in lines if "." in line or "@" in line}
