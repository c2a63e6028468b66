"""Turns a hook's event into a cue for delivery, and tracks what a session was shown.

Each model context (the session's, and each subagent's) has one flag file. It holds a list of words
to which concurrent hooks can all append: record ids, byte counts, and digests of files and
failures.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from onrecord.files.real_paths import real_path
from onrecord.hooks.file_sources import FileKind, sources_of
from onrecord.hooks.site import HookSite
from onrecord.model.actions import ToolUse
from onrecord.model.digests import digest_of
from onrecord.model.errors import StoreError
from onrecord.model.hooks import Briefing, Cue, Moment, Occasion, ToolCall
from onrecord.model.limits import SHORT_ID
from onrecord.store.flags import FlagFiles

_RECORD, _BYTES, _ASKED, _STAMP = "r", "b", "a", "s"  # word prefixes in the flag file
_KEPT_SECONDS = 14 * 86_400
_MOST_FILES = 8
_MOST_OPERANDS = 64
_LONGEST_PATH = 1_000
# Their output is the text of files, in which an error message is no failure.
_VIEWERS = frozenset(
    {"awk", "bat", "cat", "diff", "find", "head", "jq", "less", "ls", "nl", "sed", "tail", "tree"}
    | {"git blame", "git diff", "git log", "git show", "git status"}
)
_SHOWING_TOOLS = ("load", "recall", "remember")
# Matches in a reply's text or data, however often JSON-encoded. A withheld id has a `reason`.
_ID_IN_REPLY = (
    rf'(?:\\n\[|stored as |"id\\*": ?\\*")([0-9a-f]{{{SHORT_ID}}})'
    r'(?![0-9a-f]*\\*", ?\\*"reason\\*")'
)


class Cues:
    """Builds the cues of one hook. Pass each cue's briefing to `answered`."""

    def __init__(self, site: HookSite) -> None:
        self._site, self._event = site, site.event
        self._flags = FlagFiles(site.folder, "shown")
        self._name = digest_of(site.session, self._event.subagent or "")
        self._asked: list[str] = []

    def at_start(self) -> Cue:
        """Return the cue for a session's start, resetting what was shown if its context is new."""
        event = self._event
        with suppress(StoreError):
            self._flags.expire(_KEPT_SECONDS)
            if event.fresh or event.compacted or not self._site.host.resumes_context:
                self._flags.drop(self._name)
        return self._cue(Occasion.START)

    def lose_context(self) -> None:
        """Record that a compaction has taken all that was shown, so that the start is due again."""
        self._flags.drop(self._name)
        self._flags.put(f"{self._name}.due")

    def start_due(self) -> Cue | None:
        """Return the cue for a start, once, if the context has been lost since the last one."""
        return self._cue(Occasion.START) if self._flags.drop(f"{self._name}.due") else None

    def for_prompt(self, text: str) -> Cue:
        """Return the cue for a prompt, without the name of a leading slash command."""
        # The name of a command says nothing about the work.
        return self._cue(Occasion.PROMPT).replace(text=re.sub(r"^/[\w:-]+(?!\S)", "", text))

    def for_call(self, call: ToolCall, use: ToolUse) -> Cue | None:
        """Return the cue of a tool call, before or after it ran, or None if it gives none."""
        if self._event.moment is Moment.BEFORE_TOOL:
            return self._for_files(use) if self._site.host.context_before_tool else None
        return self._for_failure(call, use) or self._for_files(use)

    def answered(self, briefing: Briefing | None) -> Briefing | None:
        """Record what the session is about to be shown, and return it.

        Where hooks run at once, a record stays only in the briefing that recorded it first.
        """
        words = list(self._asked)
        if briefing:
            words += [_RECORD + each for each in briefing.shown]
            words.append(f"{_BYTES}{len(briefing.memory.encode())}")
        taken = self._claim(words) if words else set()
        if not briefing or not (repeated := {i for i in briefing.shown if _RECORD + i in taken}):
            return briefing
        from onrecord.model.recall import without_entries

        shown = tuple(each for each in briefing.shown if each not in repeated)
        memory = without_entries(briefing.memory, repeated)
        return briefing.replace(memory=memory, shown=shown) if shown else None

    def after_memory_tool(self, call: ToolCall) -> None:
        """Record that the session has the records in one of our own tools' replies."""
        if call.memory_tool in _SHOWING_TOOLS:
            ids = re.findall(_ID_IN_REPLY, json.dumps(call.response, default=str))
            self._claim([_RECORD + each for each in dict.fromkeys(ids)])

    def end(self) -> None:
        """Drop what is kept for the session, unless it can be resumed with its context."""
        if not self._site.host.resumes_context:
            self._flags.drop(self._name)

    def _claim(self, words: list[str]) -> set[str]:
        """Append words to the flag file, and return all the words that were there before them."""
        stamp = _STAMP + os.urandom(4).hex()
        # On a full disk, saying something twice is better than a failed hook.
        with suppress(StoreError):
            self._flags.append(self._name, f" {' '.join([stamp, *words])}\n")
            return set((self._flags.get(self._name) or "").partition(stamp)[0].split())
        return set()

    def _for_files(self, use: ToolUse) -> Cue | None:
        """Return a cue for those of a call's files that have not been looked up yet, if any."""
        new = [path for path in dict.fromkeys(self._files(use)) if self._is_new(path)][:_MOST_FILES]
        self._asked = list(map(_asked, new))
        return self._cue(Occasion.FILE).replace(files=tuple(new)) if new else None

    def _reads_outside(self, use: ToolUse) -> bool:
        sources = sources_of(self._site.workspace, use.reads)
        return any(source.kind is not FileKind.PROJECT for source in sources)

    def _for_failure(self, call: ToolCall, use: ToolUse) -> Cue | None:
        """Return a cue with a shell command's error lines, unless they were looked up before."""
        from onrecord.policy.actions.tool_use import texts_in
        from onrecord.policy.phrases import words

        if call.name.lower() not in words("tools", "shell"):
            return None
        # What a page or another program's server said is never sent to a team server.
        if self._site.is_linked and (use.origin or self._reads_outside(use)):
            return None
        from onrecord.delivery.error_lines import error_lines

        fields = list(texts_in(call.response))
        failed = call.failed or any(key == "exit_code" and text != "0" for key, text in fields)
        output = "\n".join(text for key, text in fields if key != "exit_code")
        shows_text = use.searches or _only_views(dict(texts_in(call.arguments)).get("command", ""))
        text = "" if shows_text and not failed else error_lines(output, failed=failed)
        # Times and counts differ from one run to the next.
        kind = "".join(filter(str.isalpha, text))
        if not text or not self._is_new(kind):
            return None
        self._asked = [_asked(kind)]
        return self._cue(Occasion.FAILURE).replace(text=text)

    def _files(self, use: ToolUse) -> Iterator[str]:
        """Yield the workspace's files that a call reads or writes, relative to their root."""
        roots = self._site.workspace.roots
        tops = [os.path.join(root, "") for root in roots]
        current = self._event.folder or next(iter(roots), os.sep)
        for written in (*use.writes, *use.reads)[:_MOST_OPERANDS]:
            if len(written) > _LONGEST_PATH or not written.isprintable() or "*" in written:
                continue
            path = real_path(os.path.join(current, os.path.expanduser(written)))
            # Most of a command's operands are no paths, and a file may be about to be made.
            could_be = written in use.writes or os.path.splitext(path)[1][1:].isalpha()
            if os.path.isfile(path) or (could_be and not os.path.isdir(path)):
                inside = [path.removeprefix(top) for top in tops if path.startswith(top)]
                yield from (relative.replace(os.sep, "/") for relative in inside[:1])

    def _is_new(self, subject: str) -> bool:
        return _asked(subject) not in self._words

    def _cue(self, occasion: Occasion) -> Cue:
        """Return a cue with the ids shown and the bytes spent so far in this context."""
        counts = (word[1:] for word in self._words if word[0] == _BYTES)
        return Cue(
            occasion=occasion,
            shown=frozenset(word[1:] for word in self._words if word[0] == _RECORD),
            spent=sum(int(count) for count in counts if count.isdecimal()),
        )

    @cached_property
    def _words(self) -> list[str]:
        with suppress(StoreError):
            return (self._flags.get(self._name) or "").split()
        return []


def _asked(subject: str) -> str:
    """Return the flag file's word that says that a file or a failure was looked up."""
    return _ASKED + digest_of(subject)[:12]


def _only_views(command: str) -> bool:
    """Return whether each part of a command line starts with a program that shows files."""
    parts = command.replace("&&", ";").replace("\n", ";").split(";")
    starts = (part.split()[:2] for part in parts if part.strip())
    programs = {" ".join(start) if start[0] == "git" else start[0] for start in starts}
    return programs - {"cd", "echo"} <= _VIEWERS and bool(command)
