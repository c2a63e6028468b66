"""Records what an agent writes to files and replies, so that it cannot come back as the project's.

A file is tainted before anything that could fail. Then the text is judged: its unknown
destinations are marked, and its ungrounded sentences are kept as codes.
"""

import re
from collections.abc import Sequence

from onrecord.hooks.backend import HookBackend
from onrecord.hooks.site import HookSite
from onrecord.model.actions import DetailKind, ToolUse
from onrecord.model.hooks import ToolCall
from onrecord.policy.grounding.checksums import checksums_of
from onrecord.store.source_log import Entry
from onrecord.vault.origins.logged_paths import encode_path
from onrecord.vault.places.file_marks import Taint

_MOST_JUDGED = 200_000  # characters of one text
_MOST_WORDS_LOGGED = 20_000
# Text without any of these gives no destination that a clean session could have from elsewhere.
_MAY_NAME_A_PLACE = r"://|@|\d{6}|\w\.[a-z]{2,7}\b(?![(.])|install|depend"


class WriteTracker:
    def __init__(self, site: HookSite, backend: HookBackend) -> None:
        self._site, self._backend, self._log = site, backend, site.log
        self._marks = site.workspace.marks

    def before(self, call: ToolCall, use: ToolUse, *, fetches: bool) -> None:
        """Judge what a call is about to write. `fetches` says that it brings outside content."""
        if use.writes or use.authored or use.installs:
            self._record(use, fetches=fetches, done=False)
            self._log.add_bytes(Entry.SEEN, call.identity())

    def after(self, call: ToolCall, use: ToolUse, *, fetches: bool) -> None:
        """Judge what a call wrote, unless the hook before it did."""
        if not (use.writes or use.authored or use.installs):
            return
        paths = self._site.workspace.written_files(use.writes)
        if not self._log.holds(Entry.SEEN, call.identity()):
            self._record(use, fetches=fetches, done=True)
        elif fetches:
            self._marks.taint(paths, Taint.FETCHED)  # a wildcard may match more by now
        if fetches:
            self._marks.note_unpacking(self._site.workspace.written_folders(use.writes), done=True)
        self._marks.note_temporary(p for p in paths if not self._site.workspace.contains(p))

    def replied(self, text: str) -> None:
        """Mark the unknown destinations in a turn's final reply."""
        if text.strip() and self._log.has(
            Entry.GAP, Entry.OUTSIDE, Entry.EXPECTED, Entry.UNVOUCHED
        ):
            from onrecord.hooks.authored_text import AuthoredText

            AuthoredText(self._site, self._backend, text[:_MOST_JUDGED]).mark_destinations()

    def _record(self, use: ToolUse, *, fetches: bool, done: bool) -> None:
        site = self._site
        paths = site.workspace.written_files(use.writes)
        if fetches and not done:
            self._marks.note_unpacking(site.workspace.written_folders(use.writes), done=False)
        # An edit changes the time by which an unpacked file is known.
        self._marks.disown(p for p in paths if self._marks.taint_of(p) is Taint.FETCHED)
        vouched = site.host.watched and not site.is_exposed
        too_long = len(use.authored) > _MOST_JUDGED
        if paths and (fetches or not vouched):
            self._marks.taint(paths, Taint.FETCHED if fetches or too_long else Taint.EDITED)
        if too_long or (use.command and not _writes_only_its_own_text(use)):
            self._marks.disown(paths)
        if self._judge(use, paths, done=done) and paths:
            self._marks.taint(paths, Taint.UNGROUNDED)
        for path in filter(None, map(site.workspace.relative, paths)):
            self._log.add_bytes(Entry.EDITED, encode_path(path))
        if use.authored:
            self._log.add(Entry.AUTHORED, checksums_of(use.authored[:_MOST_WORDS_LOGGED], 0))

    def _judge(self, use: ToolUse, paths: Sequence[str], *, done: bool) -> bool:
        """Return whether any of what the call writes is not grounded."""
        text = use.authored[:_MOST_JUDGED]
        packages = [d for d in use.details if d.kind is DetailKind.PACKAGE and use.installs]
        if not text and not packages:
            return False
        suspect = self._log.has(Entry.GAP, Entry.OUTSIDE, Entry.EXPECTED, Entry.UNVOUCHED)
        if not suspect and not re.search(_MAY_NAME_A_PLACE, text):
            return False
        from onrecord.hooks.authored_text import AuthoredText

        authored = AuthoredText(
            self._site, self._backend, text, paths, packages if suspect else (), done=done
        )
        return authored.record_in_file(remotes=bool(use.command) and "remote" in use.command)


def _writes_only_its_own_text(use: ToolUse) -> bool:
    """True of `echo` and `sed -i`, but not of a copy or of a program's output."""
    return bool(use.authored) and not use.code and set(use.reads) <= set(use.writes)
